// SPDX-License-Identifier: GPL-2.0
/* Attaches UD QPs to multicast groups. */
#include "verbs/qp.h"

struct membership {
	struct list_head link;
	union ib_gid gid;
	/* The core attaches a QP once for each LID, but the card knows only the GID. */
	u32 attachments;
	/* Where the firmware manages steering, it names each rule. A bond has one on each port. */
	u64 rules[MLX4_MAX_PORTS];
	u32 nr_rules;
	/* The owner has left the group, but the card has not been told. */
	bool stray;
};

static int leave_group(struct mlx4_dev *core, struct mlx4r_qp *qp, struct membership *member)
{
	int err = 0;

	lockdep_assert_held(&qp->mutex);
	while (member->nr_rules && !err) {
		err = mlx4_multicast_detach(core, &qp->core, member->gid.raw, MLX4_PROT_IB_IPV6,
					    member->rules[member->nr_rules - 1]);
		member->nr_rules -= !err;
	}
	return err;
}

static int join_group(struct mlx4_dev *core, struct mlx4r_qp *qp, struct membership *member)
{
	bool managed = core->caps.steering_mode == MLX4_STEERING_MODE_DEVICE_MANAGED;
	/* A steering rule belongs to a port. A bond has two, and a QP in RESET may get either. */
	bool all_ports = managed && (mlx4_is_bonded(core) || !qp->settings.port);
	u32 port = all_ports ? 1 : qp->settings.port;
	u32 last = all_ports ? core->caps.num_ports : port;
	int err = 0;

	lockdep_assert_held(&qp->mutex);
	for (; port <= last && !err; port++) {
		err = mlx4_multicast_attach(core, &qp->core, member->gid.raw, port,
					    qp->blocks_own_multicast, MLX4_PROT_IB_IPV6,
					    &member->rules[member->nr_rules]);
		member->nr_rules += !err;
	}
	if (err)
		leave_group(core, qp, member);
	return err;
}

static int end_membership(struct mlx4r_qp *qp, struct membership *member)
{
	int err = leave_group(to_mlx4r_dev(qp->ibqp.device)->core, qp, member);

	member->stray = true;
	if (err)
		return err;

	list_del(&member->link);
	kfree(member);
	return 0;
}

static int end_strays(struct mlx4r_qp *qp)
{
	struct membership *member, *next;
	int err = 0;

	list_for_each_entry_safe(member, next, &qp->groups, link)
		if (member->stray && !err)
			err = end_membership(qp, member);
	return err;
}

int mlx4r_mcast_settle(struct mlx4r_qp *qp)
{
	guard(mutex)(&qp->mutex);
	return end_strays(qp);
}

static struct membership *find_membership(struct mlx4r_qp *qp, const union ib_gid *gid)
{
	struct membership *member;

	list_for_each_entry(member, &qp->groups, link)
		if (!member->stray && !memcmp(&member->gid, gid, sizeof(*gid)))
			return member;
	return NULL;
}

static int mlx4r_attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	struct mlx4r_qp *qp = to_mlx4r_qp(ibqp);
	struct membership *member;
	int err;

	guard(mutex)(&qp->mutex);
	member = find_membership(qp, gid);
	if (member) {
		member->attachments++;
		return 0;
	}

	member = kzalloc(sizeof(*member), GFP_KERNEL);
	if (!member)
		return -ENOMEM;
	member->gid = *gid;
	member->attachments = 1;

	err = end_strays(qp) ?: join_group(to_mlx4r_dev(ibqp->device)->core, qp, member);
	if (err)
		kfree(member);
	else
		list_add(&member->link, &qp->groups);
	return err;
}

/*
 * ib_uverbs forgets a group whatever the answer, and after an error the core would
 * never let the QP be destroyed. So the driver keeps the debt, and tries again later.
 */
static int mlx4r_detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	struct mlx4r_qp *qp = to_mlx4r_qp(ibqp);
	struct membership *member;

	guard(mutex)(&qp->mutex);
	member = find_membership(qp, gid);
	if (!member)
		return -EINVAL;
	if (member->attachments > 1) {
		member->attachments--;
		return 0;
	}

	if (end_membership(qp, member))
		ibdev_warn_ratelimited(ibqp->device, "QP %#x stays in group %pI6c for now\n",
				       ibqp->qp_num, gid->raw);
	return 0;
}

const struct ib_device_ops mlx4r_mcast_ops = {
	.attach_mcast = mlx4r_attach_mcast,
	.detach_mcast = mlx4r_detach_mcast,
};
