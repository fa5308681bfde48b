// SPDX-License-Identifier: GPL-2.0
/* Makes and destroys the kernel's objects, one at a time. */
#include <linux/kfifo.h>

#include "bench.h"

#define MOST_OBJECTS	256

enum kind { PD, AH, MR, CQ, SRQ, QP };

static const char *const kind_names[] = { "PD", "AH", "MR", "CQ", "SRQ", "QP" };

struct object {
	enum kind kind;
	void *pointer;
};

static DEFINE_KFIFO(objects, struct object, MOST_OBJECTS);
static struct ib_cq *shared_cq;
static u16 own_lid;

struct rdma_ah_attr own_address(void)
{
	struct rdma_ah_attr address = { .type = RDMA_AH_ATTR_TYPE_IB };

	rdma_ah_set_port_num(&address, PORT);
	rdma_ah_set_dlid(&address, own_lid);
	return address;
}

static void ignore_completion(struct ib_cq *cq, void *context)
{
}

struct ib_cq *new_cq(void)
{
	const struct ib_cq_init_attr init = { .cqe = DEPTH - 1 };

	return ib_create_cq(bench_pd->device, ignore_completion, NULL, NULL, &init);
}

struct ib_srq *new_srq(void)
{
	struct ib_srq_init_attr init = { .attr = { .max_wr = DEPTH - 1, .max_sge = 1 } };

	return ib_create_srq(bench_pd, &init);
}

struct ib_qp *new_qp(enum ib_qp_type type, struct ib_cq *send_cq, struct ib_cq *recv_cq,
		     struct ib_srq *srq)
{
	struct ib_qp_init_attr init = {
		.qp_type = type,
		.send_cq = send_cq,
		.recv_cq = recv_cq,
		.srq = srq,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.cap = { DEPTH, srq ? 0 : DEPTH, 1, srq ? 0 : 1 },
	};

	return ib_create_qp(bench_pd, &init);
}

static void *make(enum kind kind)
{
	struct rdma_ah_attr address = own_address();

	switch (kind) {
	case PD:
		return ib_alloc_pd(bench_pd->device, 0);
	case AH:
		return rdma_create_ah(bench_pd, &address, RDMA_CREATE_AH_SLEEPABLE);
	case MR:
		return ib_alloc_mr(bench_pd, IB_MR_TYPE_MEM_REG, MR_PAGES);
	case CQ:
		return new_cq();
	case SRQ:
		return new_srq();
	default:
		return new_qp(IB_QPT_RC, shared_cq, shared_cq, NULL);
	}
}

int object_make(const char *kind)
{
	int found = match_string(kind_names, ARRAY_SIZE(kind_names), kind);
	struct object object = { found };

	if (found < 0 || kfifo_is_full(&objects))
		return -EINVAL;

	object.pointer = make(object.kind);
	if (!IS_ERR(object.pointer))
		kfifo_put(&objects, object);
	return PTR_ERR_OR_ZERO(object.pointer);
}

int object_unmake(void)
{
	struct object object;

	if (!kfifo_get(&objects, &object))
		return -ENOENT;

	switch (object.kind) {
	case PD:
		return ib_dealloc_pd_user(object.pointer, NULL);
	case AH:
		return rdma_destroy_ah_user(object.pointer, RDMA_DESTROY_AH_SLEEPABLE, NULL);
	case MR:
		return ib_dereg_mr(object.pointer);
	case CQ:
		return ib_destroy_cq_user(object.pointer, NULL);
	case SRQ:
		return ib_destroy_srq_user(object.pointer, NULL);
	default:
		return ib_destroy_qp(object.pointer);
	}
}

int objects_start(void)
{
	struct ib_port_attr port;
	int err = ib_query_port(bench_pd->device, PORT, &port);

	if (err)
		return err;
	if (port.state != IB_PORT_ACTIVE || !rdma_protocol_ib(bench_pd->device, PORT))
		return -ENETDOWN;

	own_lid = port.lid;
	shared_cq = new_cq();
	return PTR_ERR_OR_ZERO(shared_cq);
}

void objects_stop(void)
{
	while (!kfifo_is_empty(&objects))
		object_unmake();
	if (!IS_ERR_OR_NULL(shared_cq))
		ib_destroy_cq(shared_cq);
	shared_cq = NULL;
}
