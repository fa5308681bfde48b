// SPDX-License-Identifier: GPL-2.0
/* Attaches QPs to multicast groups. */
#include "verbs/verbs.h"

struct mlx4r_mcast {
	struct list_head node;
	union ib_gid mgid;
	/* The RDMA core attaches a QP once for each MLID, but the HCA knows only the MGID. */
	u32 attachments;
	/* With device-managed steering, the firmware's ID of the rule on each port */
	u64 reg_ids[MLX4_MAX_PORTS];
	u32 nr_ports;
	/* The consumer has detached, but the firmware command failed. */
	bool detach_pending;
};

static int detach_hw(struct mlx4r_dev *dev, struct mlx4r_qp *qp, struct mlx4r_mcast *mcast)
{
	int err = 0;

	lockdep_assert_held(&qp->mutex);
	while (mcast->nr_ports && !err) {
		err = mlx4_multicast_detach(dev->mdev, &qp->mqp, mcast->mgid.raw, MLX4_PROT_IB_IPV6,
					    mcast->reg_ids[mcast->nr_ports - 1]);
		mcast->nr_ports -= !err;
	}
	return err;
}

static int attach_hw(struct mlx4r_dev *dev, struct mlx4r_qp *qp, struct mlx4r_mcast *mcast)
{
	u32 port = qp->attrs.port, last_port = port;
	int err = 0;

	lockdep_assert_held(&qp->mutex);
	/* A steering rule belongs to one port. A QP in RESET has none yet, and may get either. */
	if (dev->mdev->caps.steering_mode == MLX4_STEERING_MODE_DEVICE_MANAGED) {
		last_port = port ? mlx4r_last_phys_port(dev, port) : dev->mdev->caps.num_ports;
		port = port ?: 1;
	}

	for (; port <= last_port && !err; port++) {
		err = mlx4_multicast_attach(dev->mdev, &qp->mqp, mcast->mgid.raw, port,
					    qp->block_mcast_loopback, MLX4_PROT_IB_IPV6,
					    &mcast->reg_ids[mcast->nr_ports]);
		mcast->nr_ports += !err;
	}
	if (err)
		detach_hw(dev, qp, mcast);
	return err;
}

static int detach_and_free(struct mlx4r_qp *qp, struct mlx4r_mcast *mcast)
{
	int err = detach_hw(to_mlx4r_dev(qp->ibqp.device), qp, mcast);

	mcast->detach_pending = true;
	if (err)
		return err;

	list_del(&mcast->node);
	kfree(mcast);
	return 0;
}

static int retry_detach_locked(struct mlx4r_qp *qp)
{
	struct mlx4r_mcast *mcast, *next;
	int err = 0;

	list_for_each_entry_safe(mcast, next, &qp->mcast_list, node)
		if (mcast->detach_pending && !err)
			err = detach_and_free(qp, mcast);
	return err;
}

int mlx4r_mcast_retry_detach(struct mlx4r_qp *qp)
{
	/* Nothing attaches a QP that is being destroyed. */
	if (list_empty(&qp->mcast_list))
		return 0;

	guard(mutex)(&qp->mutex);
	return retry_detach_locked(qp);
}

static struct mlx4r_mcast *find_mcast(struct mlx4r_qp *qp, const union ib_gid *mgid)
{
	struct mlx4r_mcast *mcast;

	list_for_each_entry(mcast, &qp->mcast_list, node)
		if (!mcast->detach_pending && !memcmp(&mcast->mgid, mgid, sizeof(*mgid)))
			return mcast;
	return NULL;
}

static int mlx4r_attach_mcast(struct ib_qp *ibqp, union ib_gid *mgid, u16 mlid)
{
	struct mlx4r_qp *qp = to_mlx4r_qp(ibqp);
	struct mlx4r_mcast *mcast;
	int err;

	guard(mutex)(&qp->mutex);
	mcast = find_mcast(qp, mgid);
	if (mcast) {
		mcast->attachments++;
		return 0;
	}

	mcast = kzalloc(sizeof(*mcast), GFP_KERNEL);
	if (!mcast)
		return -ENOMEM;
	mcast->mgid = *mgid;
	mcast->attachments = 1;

	err = retry_detach_locked(qp) ?: attach_hw(to_mlx4r_dev(ibqp->device), qp, mcast);
	if (err)
		kfree(mcast);
	else
		list_add(&mcast->node, &qp->mcast_list);
	return err;
}

/*
 * ib_uverbs forgets the group whatever this returns, and after an error the RDMA core would
 * never let the QP be destroyed. So report success, and retry the detach on the next attach or
 * in destroy_qp.
 */
static int mlx4r_detach_mcast(struct ib_qp *ibqp, union ib_gid *mgid, u16 mlid)
{
	struct mlx4r_qp *qp = to_mlx4r_qp(ibqp);
	struct mlx4r_mcast *mcast;

	guard(mutex)(&qp->mutex);
	mcast = find_mcast(qp, mgid);
	if (!mcast)
		return -EINVAL;
	if (mcast->attachments > 1) {
		mcast->attachments--;
		return 0;
	}

	if (detach_and_free(qp, mcast))
		ibdev_warn_ratelimited(ibqp->device, "QP %#x stays in group %pI6c for now\n",
				       ibqp->qp_num, mgid->raw);
	return 0;
}

const struct ib_device_ops mlx4r_mcast_ops = {
	.attach_mcast = mlx4r_attach_mcast,
	.detach_mcast = mlx4r_detach_mcast,
};
