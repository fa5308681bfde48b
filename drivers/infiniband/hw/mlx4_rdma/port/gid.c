// SPDX-License-Identifier: GPL-2.0
/* Gives the HCA the RoCE GIDs that the RDMA core makes from a netdev's addresses. */
#include <rdma/ib_cache.h>

#include "port/port.h"

/* The RDMA core calls add_gid and del_gid under the mutex of the port's GID table. */
static int mlx4r_add_gid(const struct ib_gid_attr *attr, void **context)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(attr->device);
	struct mlx4r_gid_table *table = &mlx4r_port(dev, attr->port_num)->gids;
	u32 len = mlx4r_gid_table_len(&dev->mdev->caps, attr->port_num);
	struct mlx4r_gid gid = {
		.gid = attr->gid,
		.roce_v2 = attr->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP,
	};
	int err;

	err = rdma_read_gid_l2_fields(attr, &gid.vlan, NULL);
	if (err || !mlx4r_gid_table_add(table, len, attr->index, &gid))
		return err;

	err = mlx4r_cmd_set_gid_table(dev, attr->port_num);
	if (err)
		mlx4r_gid_table_remove(table, attr->index);
	return err;
}

/* If SET_PORT fails, the next change of the table still removes the GID from the HCA. */
static int mlx4r_del_gid(const struct ib_gid_attr *attr, void **context)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(attr->device);

	if (!mlx4r_gid_table_remove(&mlx4r_port(dev, attr->port_num)->gids, attr->index))
		return 0;
	return mlx4r_cmd_set_gid_table(dev, attr->port_num);
}

u8 mlx4r_hw_gid_index(struct mlx4r_dev *dev, const struct ib_gid_attr *attr)
{
	return READ_ONCE(mlx4r_port(dev, attr->port_num)->gids.hw_index[attr->index]);
}

const struct ib_device_ops mlx4r_gid_ops = {
	.add_gid = mlx4r_add_gid,
	.del_gid = mlx4r_del_gid,
};
