// SPDX-License-Identifier: GPL-2.0
/* A port's attributes, GIDs and P_Keys. On InfiniBand the card's management agent has them. */
#include <linux/mlx4/cmd.h>

#include "mlx4_rdma.h"
#include "hw/defs.h"
#include "hw/port_info.h"

#define PKEYS_PER_BLOCK		(IB_SMP_DATA_SIZE / sizeof(__be16))
#define GUIDS_PER_BLOCK		(IB_SMP_DATA_SIZE / sizeof(__be64))
/* In the vendor's ExtendedPortInfo */
#define VENDOR_SPEED_BYTE	15
#define VENDOR_SPEED_FDR10	BIT(0)

void mlx4r_port_init(struct mlx4r_port *port)
{
	size_t i;

	mutex_init(&port->mutex);
	for (i = 0; i < ARRAY_SIZE(port->memos); i++)
		mlx4r_memo_init(&port->memos[i]);
}

/* FDR-10 is the vendor's own, and PortInfo shows it as QDR. */
static int refine_qdr(struct mlx4r_dev *dev, u32 port, struct ib_port_attr *attr)
{
	u8 info[IB_SMP_DATA_SIZE];
	int err;

	if (attr->state == IB_PORT_ACTIVE)
		err = mlx4r_ask(dev, port, MLX4R_ASK_VENDOR_SPEED, port, info);
	else
		err = mlx4r_get_attribute(dev, port, MLX4_ATTR_EXTENDED_PORT_INFO, port, info,
					  sizeof(info));
	if (!err && (info[VENDOR_SPEED_BYTE] & VENDOR_SPEED_FDR10))
		attr->active_speed = IB_SPEED_FDR10;
	return err;
}

static int mlx4r_query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(ibdev);
	const struct mlx4_caps *caps = &dev->core->caps;
	union mlx4r_port_info info;
	int err;

	attr->max_msg_sz = caps->max_msg_sz;
	attr->gid_tbl_len = mlx4r_gid_table_size(caps, port);
	attr->pkey_tbl_len = mlx4r_pkeys(caps, port);
	if (mlx4r_is_ethernet(caps, port))
		return mlx4r_query_ethernet(dev, port, attr);

	err = mlx4r_ask(dev, port, MLX4R_ASK_STATE, port, &info);
	if (err)
		return err;

	mlx4r_port_info_decode(&info, attr);
	WRITE_ONCE(mlx4r_port(dev, port)->active_mtu,
		   attr->state == IB_PORT_ACTIVE ? attr->active_mtu : 0);
	return attr->active_speed == IB_SPEED_QDR ? refine_qdr(dev, port, attr) : 0;
}

static int mlx4r_query_gid(struct ib_device *ibdev, u32 port, int index, union ib_gid *gid)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(ibdev);
	__be64 guids[GUIDS_PER_BLOCK];
	union mlx4r_port_info info;
	int err;

	if (index < 0 || index >= dev->core->caps.gid_table_len[port])
		return -EINVAL;
	/* The RDMA core asks an Ethernet port only if the firmware has no RoCE, and so no GIDs. */
	if (mlx4r_port_is_ethernet(dev, port)) {
		*gid = zgid;
		return 0;
	}

	err = mlx4r_ask(dev, port, MLX4R_ASK_PREFIX, port, &info) ?:
	      mlx4r_ask(dev, port, MLX4R_ASK_GUIDS, index / GUIDS_PER_BLOCK, guids);
	if (err)
		return err;

	gid->global.subnet_prefix = info.fields.gid_prefix;
	gid->global.interface_id = guids[index % GUIDS_PER_BLOCK];
	return 0;
}

static int mlx4r_query_pkey(struct ib_device *ibdev, u32 port, u16 index, u16 *pkey)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(ibdev);
	__be16 pkeys[PKEYS_PER_BLOCK];
	int err;

	if (index >= mlx4r_pkeys(&dev->core->caps, port))
		return -EINVAL;
	if (mlx4r_port_is_ethernet(dev, port)) {
		*pkey = IB_DEFAULT_PKEY_FULL;
		return 0;
	}

	err = mlx4r_ask(dev, port, MLX4R_ASK_PKEYS, index / PKEYS_PER_BLOCK, pkeys);
	if (!err)
		*pkey = be16_to_cpu(pkeys[index % PKEYS_PER_BLOCK]);
	return err;
}

/* Without the table all SLs go on lane 0, which each port has. */
void mlx4r_read_lanes(struct mlx4r_dev *dev, u32 port)
{
	__be64 table;
	int err;

	err = mlx4r_get_attribute(dev, port, IB_SMP_ATTR_SL_TO_VL_TABLE, 0, &table, sizeof(table));
	if (!err)
		atomic64_set(&mlx4r_port(dev, port)->lanes, be64_to_cpu(table));
	else
		dev_warn(dev->ibdev.dev.parent, "cannot read the lanes of port %u: %d\n", port,
			 err);
}

static int mlx4r_modify_port(struct ib_device *ibdev, u32 port, int mask,
			     struct ib_port_modify *change)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(ibdev);
	bool clear_count = mask & IB_PORT_RESET_QKEY_CNTR;
	struct mlx4r_set_port input = {};
	union mlx4r_port_info info;
	__be32 capabilities;
	int err;

	/* No subnet manager reads an Ethernet port's mask, but the core still sets it. */
	if (mlx4r_port_is_ethernet(dev, port))
		return 0;

	guard(mutex)(&mlx4r_port(dev, port)->mutex);
	err = mlx4r_get_attribute(dev, port, IB_SMP_ATTR_PORT_INFO, port, &info, sizeof(info));
	if (err)
		return err;

	capabilities = (info.fields.cap_mask | cpu_to_be32(change->set_port_cap_mask)) &
		       ~cpu_to_be32(change->clr_port_cap_mask);
	if (dev->core->flags & MLX4_FLAG_OLD_PORT_CMDS) {
		input.flags = cpu_to_be32(clear_count ? SET_PORT_OLD_CLEAR_QKEY_COUNT : 0);
		input.old_capabilities = capabilities;
	} else {
		input.flags = cpu_to_be32(clear_count ? SET_PORT_CLEAR_QKEY_COUNT : 0);
		input.capabilities = capabilities;
	}
	err = mlx4r_command(dev, MLX4_CMD_SET_PORT, port, &input, sizeof(input));
	mlx4r_ports_changed(dev);
	return err;
}

static u32 protocols_of(const struct mlx4_caps *caps, u32 port)
{
	u32 protocols = RDMA_CORE_PORT_RAW_PACKET;

	if (!mlx4r_is_ethernet(caps, port))
		return RDMA_CORE_PORT_IBA_IB;
	if (caps->flags & MLX4_DEV_CAP_FLAG_IBOE)
		protocols |= RDMA_CORE_PORT_IBA_ROCE;
	if (caps->flags2 & MLX4_DEV_CAP_FLAG2_ROCE_V1_V2)
		protocols |= RDMA_CORE_PORT_IBA_ROCE | RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP;
	return protocols;
}

static enum rdma_link_layer mlx4r_link_layer(struct ib_device *ibdev, u32 port)
{
	return mlx4r_port_is_ethernet(to_mlx4r_dev(ibdev), port) ? IB_LINK_LAYER_ETHERNET :
								   IB_LINK_LAYER_INFINIBAND;
}

static int mlx4r_port_immutable(struct ib_device *ibdev, u32 port, struct ib_port_immutable *fixed)
{
	const struct mlx4_caps *caps = &to_mlx4r_dev(ibdev)->core->caps;
	u32 protocols = protocols_of(caps, port);

	*fixed = (struct ib_port_immutable) {
		.core_cap_flags = protocols,
		.max_mad_size = protocols & RDMA_CORE_CAP_IB_MAD ? IB_MGMT_MAD_SIZE : 0,
		.gid_tbl_len = mlx4r_gid_table_size(caps, port),
		.pkey_tbl_len = mlx4r_pkeys(caps, port),
	};
	return 0;
}

const struct ib_device_ops mlx4r_port_ops = {
	.get_port_immutable = mlx4r_port_immutable,
	.get_link_layer = mlx4r_link_layer,
	.query_port = mlx4r_query_port,
	.modify_port = mlx4r_modify_port,
	.query_gid = mlx4r_query_gid,
	.query_pkey = mlx4r_query_pkey,
};
