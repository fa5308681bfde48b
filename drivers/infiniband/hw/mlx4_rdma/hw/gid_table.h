/* SPDX-License-Identifier: GPL-2.0 */
/* The GIDs of an Ethernet port, as the card has them. All of this is pure. */
#ifndef MLX4R_GID_TABLE_H
#define MLX4R_GID_TABLE_H

#include <linux/mlx4/device.h>
#include <rdma/ib_verbs.h>

struct mlx4r_gid {
	union ib_gid gid;
	u16 vlan;
	bool over_udp;
	u8 users;		/* entries of the core's table; with none, the card's is empty */
};

/*
 * The library puts the core's index into a datagram untranslated, so a GID takes
 * the slot of that number. Only an exact repeat, such as a bond's and its
 * slave's, shares another's slot: the card must not be given one twice.
 *
 * A connection holds on to its slot, for a GID that leaves and returns under
 * another index, as all of a bond's do at a failover. It holds the core's old
 * entry too, so held slots never take the room of a new one.
 */
struct mlx4r_gid_table {
	struct mlx4r_gid slots[MLX4_MAX_PORT_GIDS];
	atomic_t connections[MLX4_MAX_PORT_GIDS];
	u8 slot_of[MLX4_MAX_PORT_GIDS];
};

static inline u32 mlx4r_gid_table_size(const struct mlx4_caps *caps, u32 port)
{
	return min_t(u32, caps->gid_table_len[port], MLX4_MAX_PORT_GIDS);
}

/* Each returns whether the card's table has changed. There is always room within @size. */
bool mlx4r_gid_table_add(struct mlx4r_gid_table *table, u32 size, u32 index,
			 const struct mlx4r_gid *gid);
bool mlx4r_gid_table_remove(struct mlx4r_gid_table *table, u32 index);

/* Fills in a zeroed mailbox. Only a card with RoCE v2 takes the table @with_types. */
void mlx4r_gid_table_encode(const struct mlx4r_gid_table *table, bool with_types, void *mailbox);

#endif
