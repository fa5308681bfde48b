// SPDX-License-Identifier: GPL-2.0
/* What rdma resource show -dd adds for each QP, CQ, SRQ and MR. Any user may read this. */
#include <net/netlink.h>

#include "verbs/cq.h"
#include "hw/mr.h"
#include "verbs/qp.h"
#include "verbs/srq.h"

struct detail {
	const char *name;
	u32 value;
	bool absent;
};

static int put_details(struct sk_buff *message, const struct detail *details, size_t count)
{
	struct nlattr *table = nla_nest_start_noflag(message, RDMA_NLDEV_ATTR_DRIVER);

	if (!table)
		return -EMSGSIZE;

	for (; count; count--, details++) {
		if (!details->absent &&
		    rdma_nl_put_driver_u32(message, details->name, details->value)) {
			nla_nest_cancel(message, table);
			return -EMSGSIZE;
		}
	}
	nla_nest_end(message, table);
	return 0;
}

/* Of a program's rings the kernel knows only what the doorbell record tells the card. */
static int mlx4r_show_qp(struct sk_buff *message, struct ib_qp *ibqp)
{
	const struct mlx4r_qp *qp = to_mlx4r_qp(ibqp);
	const struct mlx4r_ring *send = &qp->send, *recv = &qp->recv;
	u32 record = mlx4r_record_read(to_mlx4r_dev(ibqp->device), &qp->queue.record);
	bool no_send = !send->shape.capacity, no_recv = !recv->shape.slots;
	int counter = READ_ONCE(qp->counter);
	const struct detail details[] = {
		{ "qpn", qp->core.qpn },
		{ "pdn", qp->traits.pd },
		{ "uar", qp->traits.uar },
		{ "send_cqn", qp->traits.send_cq },
		{ "recv_cqn", qp->traits.recv_cq },
		{ "srqn", qp->traits.srq, !qp->traits.has_srq },
		{ "counter", counter, counter == NO_COUNTER },
		{ "sq_slots", send->shape.slots, no_send },
		{ "sq_stride", BIT(send->shape.log_stride), no_send },
		{ "sq_posted", READ_ONCE(send->head), !qp->polled },
		{ "sq_completed", READ_ONCE(send->tail), !qp->polled },
		{ "rq_slots", recv->shape.slots, no_recv },
		{ "rq_stride", BIT(recv->shape.log_stride), no_recv },
		{ "rq_posted", qp->polled ? READ_ONCE(recv->head) : record & RECORD_COUNT,
		  no_recv },
		{ "rq_completed", READ_ONCE(recv->tail), no_recv || !qp->polled },
	};

	return put_details(message, details, ARRAY_SIZE(details));
}

static int mlx4r_show_cq(struct sk_buff *message, struct ib_cq *ibcq)
{
	const struct mlx4r_cq *cq = to_mlx4r_cq(ibcq);
	u32 record = mlx4r_record_read(to_mlx4r_dev(ibcq->device), &cq->queue.record);
	const struct detail details[] = {
		{ "cqn", cq->core.cqn },
		{ "vector", cq->core.vector },
		{ "irq", cq->core.irq },
		{ "slots", READ_ONCE(cq->slots) },
		{ "stride", cq->slot_bytes },
		{ "polled", record & CQ_RECORD_COUNT },
	};

	return put_details(message, details, ARRAY_SIZE(details));
}

static int __maybe_unused mlx4r_show_srq(struct sk_buff *message, struct ib_srq *ibsrq)
{
	const struct mlx4r_srq *srq = to_mlx4r_srq(ibsrq);
	u32 record = mlx4r_record_read(to_mlx4r_dev(ibsrq->device), &srq->queue.record);
	const struct detail details[] = {
		{ "srqn", srq->core.srqn },
		{ "slots", srq->shape.slots },
		{ "stride", BIT(srq->shape.log_stride) },
		{ "posted", record & RECORD_COUNT },
	};

	return put_details(message, details, ARRAY_SIZE(details));
}

static int mlx4r_show_mr(struct sk_buff *message, struct ib_mr *ibmr)
{
	const struct mlx4_caps *caps = &to_mlx4r_dev(ibmr->device)->core->caps;
	const struct mlx4_mr *mr = &to_mlx4r_mr(ibmr)->core;
	int order = READ_ONCE(mr->mtt.order), shift = READ_ONCE(mr->mtt.page_shift);
	const struct detail details[] = {
		/* This is most of a key, and the core shows keys only to an administrator. */
		{ "mpt", FIELD_GET(KEY_ENTRY, mr->key) & (caps->num_mpts - 1),
		  !ns_capable_noaudit(&init_user_ns, CAP_NET_ADMIN) },
		{ "mtt", mr->mtt.offset, order < 0 },
		{ "mtt_slots", BIT(max(order, 0)), order < 0 },
		{ "page_size", BIT(shift), order < 0 || !shift },
	};

	return put_details(message, details, ARRAY_SIZE(details));
}

const struct ib_device_ops mlx4r_resource_ops = {
	.fill_res_qp_entry = mlx4r_show_qp,
	.fill_res_cq_entry = mlx4r_show_cq,
	.fill_res_mr_entry = mlx4r_show_mr,
	IF_FILL_RES_SRQ(.fill_res_srq_entry = mlx4r_show_srq)
};
