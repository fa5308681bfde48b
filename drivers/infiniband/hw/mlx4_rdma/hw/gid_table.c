// SPDX-License-Identifier: GPL-2.0
/* The GIDs of an Ethernet port, as the card has them. All of this is pure. */
#include <linux/mlx4/cmd.h>
#include <net/ipv6.h>

#include "hw/gid_table.h"

#define ROCE_VERSION_2	2

struct typed_gid {
	union ib_gid gid;
	u8 reserved0[10];
	u8 is_ipv6;
	u8 version;
	u8 reserved1[4];
};

static_assert(MLX4_MAX_PORT_GIDS * sizeof(struct typed_gid) == MLX4_MAILBOX_SIZE);

static bool same_gid(const struct mlx4r_gid *a, const struct mlx4r_gid *b)
{
	return a->vlan == b->vlan && a->over_udp == b->over_udp &&
	       !memcmp(&a->gid, &b->gid, sizeof(a->gid));
}

static bool is_taken(const struct mlx4r_gid_table *table, u32 slot)
{
	return table->slots[slot].users || atomic_read(&table->connections[slot]);
}

static u32 choose_slot(const struct mlx4r_gid_table *table, u32 size, u32 index,
		       const struct mlx4r_gid *gid)
{
	u32 slot, last_free = 0;

	for (slot = 0; slot < size; slot++) {
		if (!is_taken(table, slot))
			last_free = slot;
		else if (same_gid(&table->slots[slot], gid))
			return slot;
	}
	/* The core fills its table from the start, so the end is least in the way. */
	return is_taken(table, index) ? last_free : index;
}

bool mlx4r_gid_table_add(struct mlx4r_gid_table *table, u32 size, u32 index,
			 const struct mlx4r_gid *gid)
{
	u32 slot = choose_slot(table, size, index, gid);
	u8 users = table->slots[slot].users;

	table->slots[slot] = *gid;
	table->slots[slot].users = users + 1;
	WRITE_ONCE(table->slot_of[index], slot);
	return !users;
}

bool mlx4r_gid_table_remove(struct mlx4r_gid_table *table, u32 index)
{
	return !--table->slots[table->slot_of[index]].users;
}

void mlx4r_gid_table_encode(const struct mlx4r_gid_table *table, bool with_types, void *mailbox)
{
	struct typed_gid *typed = mailbox;
	union ib_gid *plain = mailbox;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(table->slots); i++) {
		const struct mlx4r_gid *slot = &table->slots[i];

		if (!slot->users)
			continue;
		if (!with_types) {
			plain[i] = slot->gid;
			continue;
		}

		typed[i].gid = slot->gid;
		if (slot->over_udp) {
			typed[i].version = ROCE_VERSION_2;
			typed[i].is_ipv6 = !ipv6_addr_v4mapped((const struct in6_addr *)&slot->gid);
		}
	}
}
