// SPDX-License-Identifier: GPL-2.0
/* Hands the MADs that are for this card to its firmware's agents. */
#include "mlx4_rdma.h"
#include "hw/port_info.h"

/* The vendor's own management classes */
#define CLASS_VENDOR_FIRST	0x09
#define CLASS_VENDOR_SECOND	0x0a

static bool is_smp(const struct ib_mad_hdr *header)
{
	return header->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE ||
	       header->mgmt_class == IB_MGMT_CLASS_SUBN_LID_ROUTED;
}

static bool firmware_answers(const struct ib_mad_hdr *header)
{
	bool get_or_set = header->method == IB_MGMT_METHOD_GET ||
			  header->method == IB_MGMT_METHOD_SET;

	/* SMInfo is for a subnet manager that runs on this host. */
	if (is_smp(header))
		return header->attr_id != IB_SMP_ATTR_SM_INFO &&
		       (get_or_set || header->method == IB_MGMT_METHOD_TRAP_REPRESS);

	switch (header->mgmt_class) {
	case IB_MGMT_CLASS_PERF_MGMT:
	case IB_MGMT_CLASS_CONG_MGMT:
	case CLASS_VENDOR_FIRST:
	case CLASS_VENDOR_SECOND:
		return get_or_set;
	default:
		return false;
	}
}

/* Older cards raise no event for what a subnet manager sets, so the driver must watch. */
static bool must_watch(const struct mlx4r_dev *dev, const struct ib_mad_hdr *header)
{
	const struct mlx4_caps *caps = &dev->core->caps;

	if (!is_smp(header) || header->method != IB_MGMT_METHOD_SET)
		return false;
	if (!(caps->flags & MLX4_DEV_CAP_FLAG_PORT_MNG_CHG_EV))
		return true;
	return header->attr_id == IB_SMP_ATTR_SL_TO_VL_TABLE &&
	       !(caps->flags2 & MLX4_DEV_CAP_FLAG2_SL_TO_VL_CHANGE_EVENT);
}

static int get_port_info(struct mlx4r_dev *dev, u32 port, struct ib_port_info *info)
{
	return mlx4r_get_attribute(dev, port, IB_SMP_ATTR_PORT_INFO, port, info, sizeof(*info));
}

/* A Set of PortInfo may name another port than the one it came by. */
static u32 port_concerned(struct mlx4r_dev *dev, u32 port, const struct ib_smp *set)
{
	u8 named = be32_to_cpu(set->attr_mod);

	return set->attr_id == IB_SMP_ATTR_PORT_INFO && rdma_is_port_valid(&dev->ibdev, named) ?
	       named : port;
}

/* A Set that reports an error may still have changed something, so its status is ignored. */
static void learn_from_set(struct mlx4r_dev *dev, u32 port, const struct ib_smp *set,
			   const struct ib_port_info *before)
{
	struct ib_port_info after;

	if (set->attr_id == IB_SMP_ATTR_PKEY_TABLE) {
		mlx4r_port_events(dev, port, BIT(IB_EVENT_PKEY_CHANGE));
	} else if (set->attr_id == IB_SMP_ATTR_GUID_INFO) {
		mlx4r_port_events(dev, port, BIT(IB_EVENT_GID_CHANGE));
	} else if (set->attr_id == IB_SMP_ATTR_SL_TO_VL_TABLE) {
		mlx4r_read_lanes(dev, port);
	} else if (set->attr_id == IB_SMP_ATTR_PORT_INFO) {
		if (get_port_info(dev, port, &after))
			memcpy(&after, set->data, sizeof(after));
		mlx4r_port_events(dev, port,
				  mlx4r_port_info_events(before, (const void *)set->data, &after));
	}
}

static int pass_and_watch(struct mlx4r_dev *dev, u32 port, int flags, const struct ib_wc *wc,
			  const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out)
{
	const struct ib_smp *set = (const struct ib_smp *)in;
	u32 concerned = port_concerned(dev, port, set);
	struct ib_port_info before = {};
	int err = 0;

	if (set->attr_id == IB_SMP_ATTR_PORT_INFO)
		err = get_port_info(dev, concerned, &before);
	if (!err)
		err = mlx4r_pass_mad(dev, port, flags, wc, grh, in, out);
	if (!err)
		learn_from_set(dev, concerned, set, &before);
	return err;
}

static void finish_smp(struct mlx4r_dev *dev, struct ib_smp *reply)
{
	if (reply->attr_id == IB_SMP_ATTR_NODE_DESC && !reply->status) {
		guard(mutex)(&dev->description_mutex);
		memcpy(reply->data, dev->ibdev.node_desc, sizeof(reply->data));
	}
	if (reply->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		reply->status |= IB_SMP_DIRECTION;
}

static int mlx4r_process_mad(struct ib_device *ibdev, int flags, u32 port, const struct ib_wc *wc,
			     const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
			     size_t *out_bytes, u16 *out_pkey_index)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(ibdev);
	const struct ib_mad_hdr *header = &in->mad_hdr;
	int err;

	if (mlx4r_port_is_ethernet(dev, port))
		return mlx4r_pma_answer(dev, port, in, out);

	/* The firmware cannot send. Its own traps arrive here, from LID 0. */
	if (header->method == IB_MGMT_METHOD_TRAP && wc && !wc->slid) {
		mlx4r_trap_forward(dev, port, in);
		return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;
	}
	if (!firmware_answers(header))
		return IB_MAD_RESULT_SUCCESS;

	if (must_watch(dev, header))
		err = pass_and_watch(dev, port, flags, wc, grh, in, out);
	else
		err = mlx4r_pass_mad(dev, port, flags, wc, grh, in, out);
	if (err)
		return IB_MAD_RESULT_FAILURE;
	if (header->method == IB_MGMT_METHOD_TRAP_REPRESS)
		return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;

	if (is_smp(header))
		finish_smp(dev, (struct ib_smp *)out);
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

const struct ib_device_ops mlx4r_mad_ops = {
	.process_mad = mlx4r_process_mad,
};
