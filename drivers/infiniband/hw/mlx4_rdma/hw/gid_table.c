// SPDX-License-Identifier: GPL-2.0
/* The hardware GID table of an Ethernet port. */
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
	return a->vlan == b->vlan && a->roce_v2 == b->roce_v2 &&
	       !memcmp(&a->gid, &b->gid, sizeof(a->gid));
}

static bool is_taken(const struct mlx4r_gid_table *table, u32 hw_index)
{
	return table->entries[hw_index].users || atomic_read(&table->connections[hw_index]);
}

static u32 choose_entry(const struct mlx4r_gid_table *table, u32 len, u32 index,
			const struct mlx4r_gid *gid)
{
	u32 hw_index, last_free = 0;

	for (hw_index = 0; hw_index < len; hw_index++) {
		if (!is_taken(table, hw_index))
			last_free = hw_index;
		else if (same_gid(&table->entries[hw_index], gid))
			return hw_index;
	}
	/* The RDMA core fills its table from index 0, so the last entry is needed last. */
	return is_taken(table, index) ? last_free : index;
}

bool mlx4r_gid_table_add(struct mlx4r_gid_table *table, u32 len, u32 index,
			 const struct mlx4r_gid *gid)
{
	u32 hw_index = choose_entry(table, len, index, gid);
	u8 users = table->entries[hw_index].users;

	table->entries[hw_index] = *gid;
	table->entries[hw_index].users = users + 1;
	WRITE_ONCE(table->hw_index[index], hw_index);
	return !users;
}

bool mlx4r_gid_table_remove(struct mlx4r_gid_table *table, u32 index)
{
	return !--table->entries[table->hw_index[index]].users;
}

void mlx4r_gid_table_encode(const struct mlx4r_gid_table *table, bool with_types, void *mailbox)
{
	struct typed_gid *typed = mailbox;
	union ib_gid *plain = mailbox;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(table->entries); i++) {
		const struct mlx4r_gid *entry = &table->entries[i];

		if (!entry->users)
			continue;
		if (!with_types) {
			plain[i] = entry->gid;
			continue;
		}

		typed[i].gid = entry->gid;
		if (entry->roce_v2) {
			typed[i].version = ROCE_VERSION_2;
			typed[i].is_ipv6 = !ipv6_addr_v4mapped((const void *)&entry->gid);
		}
	}
}
