// SPDX-License-Identifier: GPL-2.0
/*
 * Caches port attributes, each of which costs a firmware command. An entry is valid until the
 * device's generation changes, as it does with every port event and every Set MAD.
 */
#include "hw/port_info.h"
#include "port/port.h"

/* Some attributes change with no event, such as the P_Key and Q_Key violation counters. */
#define ENTRY_LIFETIME	HZ

void mlx4r_port_cache_init(struct mlx4r_port *port)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(port->cache); i++)
		spin_lock_init(&port->cache[i].lock);
}

/* @timestamp is from before the command, so that a change during it invalidates the entry. */
static void cache_store(struct mlx4r_cache_entry *entry, struct mlx4r_cache_time timestamp,
			u32 modifier, const void *data)
{
	spin_lock(&entry->lock);
	entry->valid = true;
	entry->timestamp = timestamp;
	entry->modifier = modifier;
	memcpy(entry->data, data, sizeof(entry->data));
	spin_unlock(&entry->lock);
}

static bool cache_lookup(struct mlx4r_cache_entry *entry, struct mlx4r_cache_time now,
			 u32 modifier, void *data)
{
	bool hit;

	spin_lock(&entry->lock);
	hit = entry->valid && entry->modifier == modifier &&
	      entry->timestamp.generation == now.generation &&
	      now.time - entry->timestamp.time < ENTRY_LIFETIME;
	if (hit)
		memcpy(data, entry->data, sizeof(entry->data));
	spin_unlock(&entry->lock);
	return hit;
}

/* There is no event for DOWN -> INIT -> ARMED, so cache the link's state only while ACTIVE. */
static bool is_cacheable(const struct mlx4r_port *port, enum mlx4r_port_attr attr, const void *data)
{
	if (attr == MLX4R_ATTR_ETH_LINK)
		return READ_ONCE(port->active);
	return attr != MLX4R_ATTR_PORT_INFO || mlx4r_port_info_state(data) == IB_PORT_ACTIVE;
}

int mlx4r_port_cache_query(struct mlx4r_dev *dev, u32 port, enum mlx4r_port_attr attr,
			   u32 modifier, void *out)
{
	static const __be16 smp_attr_ids[] = {
		[MLX4R_ATTR_PORT_INFO] = IB_SMP_ATTR_PORT_INFO,
		[MLX4R_ATTR_EXT_PORT_INFO] = MLX4_ATTR_EXTENDED_PORT_INFO,
		[MLX4R_ATTR_GID_PREFIX] = IB_SMP_ATTR_PORT_INFO,
		[MLX4R_ATTR_GUID_INFO] = IB_SMP_ATTR_GUID_INFO,
		[MLX4R_ATTR_PKEY_TABLE] = IB_SMP_ATTR_PKEY_TABLE,
	};
	struct mlx4r_cache_entry *entry = &mlx4r_port(dev, port)->cache[attr];
	struct mlx4r_cache_time now = { atomic_read_acquire(&dev->port_cache_generation), jiffies };
	int err;

	if (cache_lookup(entry, now, modifier, out))
		return 0;

	if (attr == MLX4R_ATTR_ETH_LINK)
		err = mlx4r_cmd_query_port(dev, modifier, out, IB_SMP_DATA_SIZE);
	else
		err = mlx4r_cmd_get_smp_attr(dev, port, smp_attr_ids[attr], modifier, out,
					     IB_SMP_DATA_SIZE);
	if (!err && is_cacheable(mlx4r_port(dev, port), attr, out))
		cache_store(entry, now, modifier, out);
	return err;
}
