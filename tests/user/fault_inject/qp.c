// SPDX-License-Identifier: GPL-2.0
/* QPs: their creation, each transition, and multicast groups. */
#include <fcntl.h>

#include "lib/model.h"
#include "sweep.h"

#define GROUP_LID	0xfffe
#define QPS_AT_ONCE	32

static struct ibv_qp_init_attr_ex qp_request;
static enum ibv_qp_state from, to;
static struct end *end;

static void *create_qp(void)
{
	struct ibv_qp_init_attr_ex init = qp_request;

	return ibv_create_qp_ex(dev.context, &init);
}

static void request_small_qp(void)
{
	qp_request = (struct ibv_qp_init_attr_ex){
		.qp_type = IBV_QPT_RC,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = dev.pd,
		.cap = { 1, 1, 1, 1, 0 },
		.send_cq = cq_new(1),
	};
	qp_request.recv_cq = qp_request.send_cq;
}

static long mappings(void)
{
	return atol(model_ask("counter command.MAP_ICM"));
}

static void *old_qps[QPS_AT_ONCE];
static size_t nr_old_qps;

/* mlx4_core hands numbers out in a circle, and keeps no memory for those not in use. */
void leave_mapped_qp_numbers(enum fault fault)
{
	long before;

	request_small_qp();
	if (fault != COMMAND)
		return;

	while (nr_old_qps < ARRAY_SIZE(old_qps))
		old_qps[nr_old_qps++] = keep(QP, create_qp());
	before = mappings();
	while (mappings() == before)
		for (int i = 0; i < QPS_AT_ONCE; i++)
			destroy(keep(QP, create_qp()));
}

/* mlx4_rdma keeps the memory around the QP that was destroyed last. */
void unmap_new_qp_numbers(void)
{
	if (nr_old_qps)
		destroy(old_qps[--nr_old_qps]);
}

SWEEP(in_create_qp, ANY_LINK)
{
	leave_mapped_qp_numbers(fault);
	request_small_qp();
	sweep_creation(fault, QP, create_qp, NULL);
}

/* When an allocation of its own fails here, the RDMA core never lets the domain go. */
TEST(command_in_create_xrc_target)
{
	struct ibv_xrcd_init_attr domain = {
		IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS, -1, O_CREAT
	};

	leave_mapped_qp_numbers(COMMAND);
	qp_request = (struct ibv_qp_init_attr_ex){
		.qp_type = IBV_QPT_XRC_RECV,
		.comp_mask = IBV_QP_INIT_ATTR_XRCD,
		.xrcd = keep(XRCD, ibv_open_xrcd(dev.context, &domain)),
	};
	sweep_creation(COMMAND, QP, create_qp, NULL);
}

static int transition(void)
{
	return try_move(end, to, 0);
}

static void is_in_the_old_state(void)
{
	CHECK_EQ(query(end).qp_state, from);
}

/* A QP that has been through a failed transition must still carry data. */
static void works_from_here(void)
{
	CHECK_EQ(query(end).qp_state, to);
	if (to == IBV_QPS_ERR)
		return;
	while (end->qp->state != IBV_QPS_RTS)
		move_to(end, to == IBV_QPS_SQD ? IBV_QPS_RTS : end->qp->state + 1);
	raise_to(end->peer, IBV_QPS_RTS);
	send_message(end, KIB);
}

static void start_over(void)
{
	move_to(end->peer, IBV_QPS_RESET);
	move_to(end, IBV_QPS_RESET);
	raise_to(end, from);
}

static void sweep_transition(enum fault fault, const struct shape *shape, enum ibv_qp_state old,
			     enum ibv_qp_state new)
{
	from = old;
	to = new;
	end = pair_new(shape);
	raise_to(end, from);
	/* On a ConnectX-3 Pro mlx4_core reads the QP to choose a UDP port, and can do without. */
	sweep(fault, TRIAL(.attempt = transition, .undo = start_over, .prove = works_from_here,
			   .prove_unchanged = is_in_the_old_state, .absorbed = " QUERY_QP "));
}

SWEEP(on_the_way_to_init, ANY_LINK)
{
	sweep_transition(fault, SHAPE(), IBV_QPS_RESET, IBV_QPS_INIT);
}

SWEEP(on_the_way_to_rtr, ANY_LINK)
{
	sweep_transition(fault, SHAPE(), IBV_QPS_INIT, IBV_QPS_RTR);
}

/* This one also takes a counter, on Ethernet. */
SWEEP(on_the_way_to_rtr_for_datagrams, ANY_LINK)
{
	sweep_transition(fault, SHAPE(.type = IBV_QPT_UD,
				      .create_flags = IBV_QP_CREATE_BLOCK_SELF_MCAST_LB),
			 IBV_QPS_INIT, IBV_QPS_RTR);
}

SWEEP(on_the_way_to_rts, ANY_LINK)
{
	sweep_transition(fault, SHAPE(), IBV_QPS_RTR, IBV_QPS_RTS);
}

SWEEP(on_the_way_to_sqd, ANY_LINK)
{
	sweep_transition(fault, SHAPE(), IBV_QPS_RTS, IBV_QPS_SQD);
}

SWEEP(on_the_way_to_error, ANY_LINK)
{
	sweep_transition(fault, SHAPE(), IBV_QPS_RTS, IBV_QPS_ERR);
}

/* The RDMA core asks for the QP's port, and can do without. */
#define CORE_ASKS	" QUERY_QP "

static const union ibv_gid group = { .raw = { 0xff, 0x12, [15] = 1 } };

static int attach(void)
{
	return ibv_attach_mcast(end->qp, &group, GROUP_LID);
}

static int detach(void)
{
	return ibv_detach_mcast(end->qp, &group, GROUP_LID);
}

static void must_detach(void)
{
	CHECK_EQ(detach(), 0);
}

static void make_member(void)
{
	end = end_new(SHAPE(.type = IBV_QPT_UD));
	raise_to(end, IBV_QPS_RTS);
}

SWEEP(in_attach_mcast, ANY_LINK)
{
	make_member();
	sweep(fault, TRIAL(.attempt = attach, .undo = must_detach, .absorbed = CORE_ASKS));
}

static void join_with_a_new_qp(void)
{
	end->qp = keep(QP, create_qp());
	raise_to(end, IBV_QPS_RTS);
	CHECK_EQ(attach(), 0);
}

static void destroy_qp(void)
{
	destroy(end->qp);
}

static void rejoin_and_leave(void)
{
	CHECK_EQ(attach(), 0);
	must_detach();
	destroy_qp();
}

/* An error would leave a QP that nobody can destroy. */
static void sweep_detach(enum fault fault, void (*undo)(void))
{
	make_member();
	destroy_qp();
	request_small_qp();
	qp_request.qp_type = IBV_QPT_UD;
	sweep(fault, TRIAL(.prepare = join_with_a_new_qp, .attempt = detach, .undo = undo,
			   .never_fails = true));
}

SWEEP(in_detach_mcast_is_made_good_when_the_qp_goes, ANY_LINK)
{
	sweep_detach(fault, destroy_qp);
}

TEST(command_in_detach_mcast_is_made_good_when_the_qp_rejoins)
{
	sweep_detach(COMMAND, rejoin_and_leave);
}
