// SPDX-License-Identifier: GPL-2.0
/* Flow steering rules, which direct Ethernet frames or IPoIB packets to a QP. */
#include <linux/etherdevice.h>

#include "hw/flow_rule.h"
#include "verbs/verbs.h"

struct mlx4r_flow {
	struct ib_flow ibflow;
	/* The firmware's IDs of the steering entries. A tunnel entry comes only with one mode. */
	u64 reg_ids[MLX4R_FLOW_MAX_MODES * MLX4_MAX_PORTS];
	u32 nr_entries;
	u32 nr_detached;
};

/* The @index after the rule's modes is that of the tunnel entry. */
static int attach_entry(struct mlx4_dev *mdev, struct mlx4r_flow_rule *rule, u32 index, u32 port,
			u32 qpn, u64 *reg_id)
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
		return mlx4_tunnel_steer_add(mdev, rule->headers[0].eth.dst_mac, port, qpn,
					     rule->tunnel_priority, reg_id);

	entry.promisc_mode = rule->modes[index];
	for (i = 0; i < rule->nr_headers; i++)
		list_add_tail(&rule->headers[i].list, &entry.list);
	return mlx4_flow_attach(mdev, &entry, reg_id);
}

/* If a detach fails, that entry and those after it stay for the next destroy_flow. */
static int detach_entries(struct mlx4_dev *mdev, struct mlx4r_flow *flow)
{
	int err;

	for (; flow->nr_detached < flow->nr_entries; flow->nr_detached++) {
		err = mlx4_flow_detach(mdev, flow->reg_ids[flow->nr_detached]);
		if (err)
			return err;
	}
	return 0;
}

static int attach_entries(struct mlx4r_dev *dev, struct mlx4r_flow *flow,
			  struct mlx4r_flow_rule *rule, u32 first_port, u32 qpn)
{
	u32 last_port = mlx4r_last_phys_port(dev, first_port);
	u32 index, port;
	int err;

	for (index = 0; index < rule->nr_modes + rule->tunnelled; index++) {
		for (port = first_port; port <= last_port; port++) {
			err = attach_entry(dev->mdev, rule, index, port, qpn,
					   &flow->reg_ids[flow->nr_entries]);
			if (err) {
				detach_entries(dev->mdev, flow);
				return err;
			}
			flow->nr_entries++;
		}
	}
	return 0;
}

/* Only rules of equal priority share a frame. The PF must not take multicast from its VFs. */
static void share_multicast(struct mlx4r_flow_rule *rule)
{
	if (rule->modes[0] == MLX4_FS_REGULAR && rule->nr_headers == 1 &&
	    rule->headers[0].id == MLX4_NET_TRANS_RULE_ID_ETH &&
	    is_multicast_ether_addr(rule->headers[0].eth.dst_mac))
		rule->priority = MLX4_DOMAIN_NIC;
}

static int report_no_steering(struct mlx4r_dev *dev)
{
	const struct mlx4_caps *caps = &dev->mdev->caps;
	const char *need = "log_num_mgm_entry_size=-1 for mlx4_core";

	if (!(caps->flags2 & MLX4_DEV_CAP_FLAG2_FS_EN))
		need = "managed steering, which this card's firmware lacks";
	else if (mlx4r_has_port(caps, MLX4_PORT_TYPE_IB) &&
		 (!(caps->flags2 & MLX4_DEV_CAP_FLAG2_DMFS_IPOIB) || mlx4r_has_sriov(caps)))
		need = "log_num_mgm_entry_size=-1 for mlx4_core, and both ports on Ethernet";

	ibdev_info_ratelimited(&dev->ibdev, "pid %d: flow rules need %s\n", task_tgid_nr(current),
			       need);
	return -EOPNOTSUPP;
}

static struct ib_flow *mlx4r_create_flow(struct ib_qp *ibqp, struct ib_flow_attr *attr,
					 struct ib_udata *udata)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(ibqp->device);
	u32 qpn = to_mlx4r_qp(ibqp)->mqp.qpn;
	struct mlx4r_flow_rule rule;
	struct mlx4r_refusal why;
	struct mlx4r_flow *flow;
	int err;

	if (!mlx4r_has_flow_steering(&dev->mdev->caps))
		return ERR_PTR(report_no_steering(dev));
	err = ib_is_udata_in_empty(udata);
	if (err)
		return ERR_PTR(err);

	err = mlx4r_flow_rule_encode(&dev->mdev->caps, attr, qpn, &rule, &why);
	if (err) {
		mlx4r_refuse(dev, "create_flow", &why);
		return ERR_PTR(err);
	}

	if (mlx4_is_master(dev->mdev))
		share_multicast(&rule);

	flow = kzalloc(sizeof(*flow), GFP_KERNEL);
	if (!flow)
		return ERR_PTR(-ENOMEM);

	err = attach_entries(dev, flow, &rule, attr->port, qpn);
	if (err) {
		kfree(flow);
		return ERR_PTR(err);
	}
	return &flow->ibflow;
}

static int mlx4r_destroy_flow(struct ib_flow *ibflow)
{
	struct mlx4r_flow *flow = container_of(ibflow, struct mlx4r_flow, ibflow);
	int err = detach_entries(to_mlx4r_dev(ibflow->device)->mdev, flow);

	if (!err)
		kfree(flow);
	return err;
}

const struct ib_device_ops mlx4r_flow_ops = {
	.create_flow = mlx4r_create_flow,
	.destroy_flow = mlx4r_destroy_flow,
};
