// SPDX-License-Identifier: GPL-2.0
/* Flow rules, which lead the frames of an Ethernet port to a QP. */
#include "hw/flow_rule.h"
#include "verbs/qp.h"

struct mlx4r_flow {
	struct ib_flow ibflow;
	/* The card's names for the entries. One for tunnels comes only beside a single mode. */
	u64 entries[MLX4R_FLOW_MAX_MODES * MLX4_MAX_PORTS];
	u32 nr_entries;
	u32 nr_detached;
};

/* The entry after those of the modes is the one for tunnels. */
static int attach_entry(struct mlx4_dev *core, struct mlx4r_flow_rule *rule, u32 index, u32 port,
			u32 qpn, u64 *name)
{
	struct mlx4_net_trans_rule entry = {
		.list = LIST_HEAD_INIT(entry.list),
		.queue_mode = MLX4_NET_TRANS_Q_FIFO,
		.port = port,
		.priority = rule->priority,
		.qpn = qpn,
	};
	u32 i;

	if (index == rule->nr_modes)
		return mlx4_tunnel_steer_add(core, rule->headers[0].eth.dst_mac, port, qpn,
					     rule->tunnel_priority, name);

	entry.promisc_mode = rule->modes[index];
	for (i = 0; i < rule->nr_headers; i++)
		list_add_tail(&rule->headers[i].list, &entry.list);
	return mlx4_flow_attach(core, &entry, name);
}

/* An entry that the card will not give up stays, with those after it, for another try. */
static int detach_entries(struct mlx4_dev *core, struct mlx4r_flow *flow)
{
	int err;

	for (; flow->nr_detached < flow->nr_entries; flow->nr_detached++) {
		err = mlx4_flow_detach(core, flow->entries[flow->nr_detached]);
		if (err)
			return err;
	}
	return 0;
}

/* A bond shows only its first port, but receives on both. */
static int attach_entries(struct mlx4_dev *core, struct mlx4r_flow *flow,
			  struct mlx4r_flow_rule *rule, u32 first_port, u32 qpn)
{
	u32 last_port = mlx4_is_bonded(core) ? MLX4_MAX_PORTS : first_port;
	u32 index, port;
	int err;

	for (index = 0; index < rule->nr_modes + rule->tunnelled; index++) {
		for (port = first_port; port <= last_port; port++) {
			err = attach_entry(core, rule, index, port, qpn,
					   &flow->entries[flow->nr_entries]);
			if (err) {
				detach_entries(core, flow);
				return err;
			}
			flow->nr_entries++;
		}
	}
	return 0;
}

static int report_no_steering(struct mlx4r_dev *dev, u32 port)
{
	const struct mlx4_caps *caps = &dev->core->caps;
	const char *need = "log_num_mgm_entry_size=-1 for mlx4_core";

	if (!mlx4r_is_ethernet(caps, port))
		need = "an Ethernet port";
	else if (!(caps->flags2 & MLX4_DEV_CAP_FLAG2_FS_EN))
		need = "managed steering, which this card's firmware lacks";
	else if (mlx4r_has_port(caps, MLX4_PORT_TYPE_IB) &&
		 !(caps->flags2 & MLX4_DEV_CAP_FLAG2_DMFS_IPOIB))
		need = "log_num_mgm_entry_size=-1 for mlx4_core, and both ports on Ethernet";

	ibdev_info_ratelimited(&dev->ibdev, "pid %d: flow rules need %s\n", task_tgid_nr(current),
			       need);
	return -EOPNOTSUPP;
}

static struct ib_flow *mlx4r_create_flow(struct ib_qp *ibqp, struct ib_flow_attr *attr,
					 struct ib_udata *udata)
{
	struct mlx4r_flow_rule *rule __free(kfree) = kmalloc(sizeof(*rule), GFP_KERNEL);
	struct mlx4r_dev *dev = to_mlx4r_dev(ibqp->device);
	u32 qpn = to_mlx4r_qp(ibqp)->core.qpn;
	struct mlx4r_refusal why;
	struct mlx4r_flow *flow;
	int err;

	if (!mlx4r_can_steer(&dev->core->caps))
		return ERR_PTR(report_no_steering(dev, attr->port));
	if (!rule)
		return ERR_PTR(-ENOMEM);
	if (udata && udata->inlen && !ib_is_udata_cleared(udata, 0, udata->inlen))
		return ERR_PTR(-EOPNOTSUPP);

	err = mlx4r_flow_rule_encode(&dev->core->caps, attr, qpn, rule, &why);
	if (err) {
		mlx4r_refuse(dev, "create_flow", &why);
		return ERR_PTR(err);
	}

	flow = kzalloc(sizeof(*flow), GFP_KERNEL);
	if (!flow)
		return ERR_PTR(-ENOMEM);

	err = attach_entries(dev->core, flow, rule, attr->port, qpn);
	if (err) {
		kfree(flow);
		return ERR_PTR(err);
	}
	return &flow->ibflow;
}

static int mlx4r_destroy_flow(struct ib_flow *ibflow)
{
	struct mlx4r_flow *flow = container_of(ibflow, struct mlx4r_flow, ibflow);
	int err = detach_entries(to_mlx4r_dev(ibflow->device)->core, flow);

	if (!err)
		kfree(flow);
	return err;
}

const struct ib_device_ops mlx4r_flow_ops = {
	.create_flow = mlx4r_create_flow,
	.destroy_flow = mlx4r_destroy_flow,
};
