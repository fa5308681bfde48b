/* SPDX-License-Identifier: GPL-2.0 */
/* The hardware GID table of an Ethernet port. */
#ifndef MLX4R_HW_GID_TABLE_H
#define MLX4R_HW_GID_TABLE_H

#include <linux/mlx4/device.h>
#include <rdma/ib_verbs.h>

struct mlx4r_gid {
	union ib_gid gid;
	u16 vlan;
	bool roce_v2;
	u8 users;		/* entries of the RDMA core's GID table; 0 if empty */
};

/*
 * The provider puts the RDMA core's GID index into a UD AV untranslated, so a GID takes the
 * hardware entry with the same index. Only an exact duplicate, such as a bond's GID and its
 * slave's, shares another's entry: the HCA must not have a GID twice.
 *
 * A connected QP keeps its entry reserved, for a GID that is deleted and added again under
 * another index, as all of a bond's are at a failover. The QP also holds the RDMA core's old
 * entry, so reserved entries never leave a new GID without room.
 */
struct mlx4r_gid_table {
	struct mlx4r_gid entries[MLX4_MAX_PORT_GIDS];
	atomic_t connections[MLX4_MAX_PORT_GIDS];
	u8 hw_index[MLX4_MAX_PORT_GIDS];	/* by the RDMA core's index */
};

/* Each returns whether the hardware table has changed. There is always room within @len. */
bool mlx4r_gid_table_add(struct mlx4r_gid_table *table, u32 len, u32 index,
			 const struct mlx4r_gid *gid);
bool mlx4r_gid_table_remove(struct mlx4r_gid_table *table, u32 index);

/* Fills in SET_PORT's zeroed mailbox. Only an HCA with RoCE v2 takes the table @with_types. */
void mlx4r_gid_table_encode(const struct mlx4r_gid_table *table, bool with_types, void *mailbox);

#endif
