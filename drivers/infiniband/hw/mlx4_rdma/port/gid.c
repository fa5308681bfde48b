// SPDX-License-Identifier: GPL-2.0
/* Gives the card the GIDs that the core makes from an Ethernet port's addresses. */
#include <linux/mlx4/cmd.h>
#include <rdma/ib_cache.h>

#include "mlx4_rdma.h"
#include "hw/defs.h"

/* In a bond either port may receive for the one table. */
static int write_table(struct mlx4r_dev *dev, u32 port)
{
	bool with_types = dev->core->caps.flags2 & MLX4_DEV_CAP_FLAG2_ROCE_V1_V2;
	u32 part = with_types ? MLX4_SET_PORT_ROCE_ADDR : MLX4_SET_PORT_GID_TABLE;
	u32 last = mlx4_is_bonded(dev->core) ? MLX4_MAX_PORTS : port;
	struct mlx4_cmd_mailbox *mailbox;
	int err = 0;

	mailbox = mlx4_alloc_cmd_mailbox(dev->core);
	if (IS_ERR(mailbox))
		return PTR_ERR(mailbox);

	mlx4r_gid_table_encode(&mlx4r_port(dev, port)->gids, with_types, mailbox->buf);
	for (; !err && port <= last; port++)
		err = mlx4_cmd(dev->core, mailbox->dma, FIELD_PREP(SET_PORT_PART, part) | port,
			       MLX4_SET_PORT_ETH_OPCODE, MLX4_CMD_SET_PORT, MLX4_CMD_TIME_CLASS_B,
			       MLX4_CMD_NATIVE);
	mlx4_free_cmd_mailbox(dev->core, mailbox);
	return err;
}

/* The core calls these two under the lock of the port's table. */
static int mlx4r_add_gid(const struct ib_gid_attr *attr, void **context)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(attr->device);
	struct mlx4r_gid_table *table = &mlx4r_port(dev, attr->port_num)->gids;
	u32 size = mlx4r_gid_table_size(&dev->core->caps, attr->port_num);
	struct mlx4r_gid gid = {
		.gid = attr->gid,
		.over_udp = attr->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP,
	};
	int err;

	err = rdma_read_gid_l2_fields(attr, &gid.vlan, NULL);
	if (err || !mlx4r_gid_table_add(table, size, attr->index, &gid))
		return err;

	err = write_table(dev, attr->port_num);
	if (err)
		mlx4r_gid_table_remove(table, attr->index);
	return err;
}

/* If the command fails, the next change still takes the GID from the card. */
static int mlx4r_del_gid(const struct ib_gid_attr *attr, void **context)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(attr->device);

	if (!mlx4r_gid_table_remove(&mlx4r_port(dev, attr->port_num)->gids, attr->index))
		return 0;
	return write_table(dev, attr->port_num);
}

u8 mlx4r_gid_slot(struct mlx4r_dev *dev, const struct ib_gid_attr *attr)
{
	return READ_ONCE(mlx4r_port(dev, attr->port_num)->gids.slot_of[attr->index]);
}

const struct ib_device_ops mlx4r_gid_ops = {
	.add_gid = mlx4r_add_gid,
	.del_gid = mlx4r_del_gid,
};
