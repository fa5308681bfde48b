// SPDX-License-Identifier: GPL-2.0
/* Each other verb that a program has the kernel do. */
#include <fcntl.h>

#include "measure.h"

#define DEPTH		64
#define GROUP_LID	0xc001

static struct ibv_cq *cq;
static struct ibv_srq *srq;
static struct ibv_mr *mr;
static struct end *end;
static void *page;

static void *make_context(void)
{
	return ibv_open_device(dev.device);
}

static void *make_pd(void)
{
	return ibv_alloc_pd(dev.context);
}

static void *make_xrcd(void)
{
	struct ibv_xrcd_init_attr init = {
		IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS, -1, O_CREAT
	};

	return ibv_open_xrcd(dev.context, &init);
}

static void *make_mr(void)
{
	return ibv_reg_mr(dev.pd, page, dev.page_size, ALL_RIGHTS);
}

static void *make_mw(void)
{
	return ibv_alloc_mw(dev.pd, IBV_MW_TYPE_1);
}

static void *make_cq(void)
{
	return ibv_create_cq(dev.context, DEPTH - 1, NULL, NULL, 0);
}

static void *make_srq(void)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = DEPTH - 1, .max_sge = 1 } };

	return ibv_create_srq(dev.pd, &init);
}

static void *make_qp(void)
{
	struct ibv_qp_init_attr init = {
		.qp_type = IBV_QPT_RC, .send_cq = cq, .recv_cq = cq, .cap = { 16, 16, 1, 1, 0 },
	};

	return ibv_create_qp(dev.pd, &init);
}

LONG_TEST(verbs_objects)
{
	cq = cq_new(DEPTH);
	page = pages_new(dev.page_size);
	measure_object(KIND("context", make_context, ibv_close_device));
	measure_object(KIND("PD", make_pd, ibv_dealloc_pd));
	measure_object(KIND("XRC domain", make_xrcd, ibv_close_xrcd));
	measure_object(KIND("MR of 4 KiB", make_mr, ibv_dereg_mr));
	measure_object(KIND("window", make_mw, ibv_dealloc_mw));
	measure_object(KIND("CQ", make_cq, ibv_destroy_cq));
	measure_object(KIND("SRQ", make_srq, ibv_destroy_srq));
	measure_object(KIND("QP", make_qp, ibv_destroy_qp));
}

static void query_device(int index)
{
	(void)index;
	CHECK_EQ(ibv_query_device(dev.context, &dev.attr), 0);
}

static void query_port(int index)
{
	struct ibv_port_attr port;

	(void)index;
	CHECK_EQ(ibv_query_port(dev.context, dev.port, &port), 0);
}

static void query_qp(int index)
{
	(void)index;
	query(end);
}

static void modify_qp(int index)
{
	end->attr.qkey = index;
	move_with(end, IBV_QPS_RTS, IBV_QP_QKEY);
}

static void query_srq(int index)
{
	struct ibv_srq_attr attr;

	(void)index;
	CHECK_EQ(ibv_query_srq(srq, &attr), 0);
}

static void arm_srq(int index)
{
	struct ibv_srq_attr attr = { .srq_limit = index % DEPTH };

	CHECK_EQ(ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT), 0);
}

static void resize_cq(int index)
{
	CHECK_EQ(ibv_resize_cq(cq, index % 2 ? DEPTH : 2 * DEPTH), 0);
}

static void moderate_cq(int index)
{
	struct ibv_modify_cq_attr attr = { IBV_CQ_ATTR_MODERATE, { index, index } };

	CHECK_EQ(ibv_modify_cq(cq, &attr), 0);
}

static void reregister(int index)
{
	CHECK_EQ(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL,
			      page + index % 2 * dev.page_size, dev.page_size, 0), 0);
}

static union ibv_gid group(int index)
{
	return (union ibv_gid){ .raw = { 0xff, 0x12, [15] = index + 1 } };
}

static void attach(int index)
{
	union ibv_gid gid = group(index);

	CHECK_EQ(ibv_attach_mcast(end->qp, &gid, GROUP_LID), 0);
}

static void detach(int index)
{
	union ibv_gid gid = group(index);

	CHECK_EQ(ibv_detach_mcast(end->qp, &gid, GROUP_LID), 0);
}

LONG_TEST(verbs_calls)
{
	page = pages_new(2 * dev.page_size);
	mr = keep(MR, make_mr());
	cq = cq_new(DEPTH);
	srq = srq_new(DEPTH, 1);
	end = end_new(SHAPE(.type = IBV_QPT_UD));
	raise_to(end, IBV_QPS_RTS);
	tolerate_events();

	measure_call("query device", query_device);
	measure_call("query port", query_port);
	measure_call("query QP", query_qp);
	measure_call("modify QP", modify_qp);
	measure_call("query SRQ", query_srq);
	measure_call("arm SRQ", arm_srq);
	measure_call("resize CQ", resize_cq);
	measure_call("moderate CQ", moderate_cq);
	measure_call("re-register 4 KiB", reregister);
	measure_call("join a group", attach);
	measure_call("leave a group", detach);
}
