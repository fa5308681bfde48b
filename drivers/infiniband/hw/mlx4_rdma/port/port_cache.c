// SPDX-License-Identifier: GPL-2.0
/* Asks the card about a port, unless a memo has the answer. */
#include "mlx4_rdma.h"
#include "hw/port_info.h"

static struct mlx4r_moment present(struct mlx4r_dev *dev)
{
	return (struct mlx4r_moment) { atomic_read_acquire(&dev->port_epoch), jiffies };
}

/* A port's way up brings no event until its end. */
static bool may_keep(const struct mlx4r_port *port, enum mlx4r_question question, const void *reply)
{
	if (question == MLX4R_ASK_ETHERNET_LINK)
		return READ_ONCE(port->active);
	return question != MLX4R_ASK_STATE || mlx4r_port_info_state(reply) == IB_PORT_ACTIVE;
}

int mlx4r_ask(struct mlx4r_dev *dev, u32 port, enum mlx4r_question question, u32 modifier,
	      void *reply)
{
	static const __be16 attributes[] = {
		[MLX4R_ASK_STATE] = IB_SMP_ATTR_PORT_INFO,
		[MLX4R_ASK_VENDOR_SPEED] = MLX4_ATTR_EXTENDED_PORT_INFO,
		[MLX4R_ASK_PREFIX] = IB_SMP_ATTR_PORT_INFO,
		[MLX4R_ASK_GUIDS] = IB_SMP_ATTR_GUID_INFO,
		[MLX4R_ASK_PKEYS] = IB_SMP_ATTR_PKEY_TABLE,
	};
	struct mlx4r_memo *memo = &mlx4r_port(dev, port)->memos[question];
	struct mlx4r_moment now = present(dev);
	int err;

	if (mlx4r_memo_recall(memo, now, modifier, reply))
		return 0;

	if (question == MLX4R_ASK_ETHERNET_LINK)
		err = mlx4r_get_link(dev, modifier, reply, IB_SMP_DATA_SIZE);
	else
		err = mlx4r_get_attribute(dev, port, attributes[question], modifier, reply,
					  IB_SMP_DATA_SIZE);
	if (!err && may_keep(mlx4r_port(dev, port), question, reply))
		mlx4r_memo_keep(memo, now, modifier, reply);
	return err;
}
