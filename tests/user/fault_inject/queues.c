// SPDX-License-Identifier: GPL-2.0
/* CQs and SRQs. */
#include <fcntl.h>

#include "sweep.h"

#define FEW	63
#define MANY	255
#define LIMIT	3

static struct ibv_srq_init_attr_ex srq_request;
static struct ibv_srq *srq;
static struct end *end;

static void *create_cq(void)
{
	return ibv_create_cq(dev.context, FEW, NULL, NULL, 0);
}

SWEEP(in_create_cq, ANY_LINK)
{
	sweep_creation(fault, CQ, create_cq, NULL);
}

static int grow_cq(void)
{
	return ibv_resize_cq(end->send_cq, MANY);
}

static void shrink_cq(void)
{
	CHECK_EQ(ibv_resize_cq(end->send_cq, FEW), 0);
}

static void carries_a_message(void)
{
	send_message(end, KIB);
}

SWEEP(in_resize_cq, ANY_LINK)
{
	end = pair_connected(SHAPE(.send_cq = cq_new(FEW)));
	sweep(fault, TRIAL(.attempt = grow_cq, .undo = shrink_cq, .prove = carries_a_message,
			   .prove_unchanged = carries_a_message));
}

static int moderate(uint16_t count)
{
	struct ibv_modify_cq_attr attr = { IBV_CQ_ATTR_MODERATE, { count, count } };

	return ibv_modify_cq(end->send_cq, &attr);
}

static int start_moderation(void)
{
	return moderate(LIMIT);
}

static void end_moderation(void)
{
	CHECK_EQ(moderate(0), 0);
}

/* mlx4_en sends the same command whenever its traffic changes. */
SWEEP(in_modify_cq, INFINIBAND)
{
	end = end_new(SHAPE());
	sweep(fault, TRIAL(.attempt = start_moderation, .undo = end_moderation));
}

static void *create_srq(void)
{
	struct ibv_srq_init_attr_ex init = srq_request;

	init.attr = (struct ibv_srq_attr){ .max_wr = FEW, .max_sge = 1 };
	init.comp_mask |= IBV_SRQ_INIT_ATTR_PD;
	init.pd = dev.pd;
	return ibv_create_srq_ex(dev.context, &init);
}

static uint32_t limit_of(struct ibv_srq *queue)
{
	struct ibv_srq_attr attr;

	CHECK_EQ(ibv_query_srq(queue, &attr), 0);
	return attr.srq_limit;
}

static void card_knows_the_srq(void)
{
	CHECK_EQ(limit_of(made), 0);
}

SWEEP(in_create_srq, ANY_LINK)
{
	sweep_creation(fault, SRQ, create_srq, card_knows_the_srq);
}

SWEEP(in_create_xrc_srq, ANY_LINK)
{
	struct ibv_xrcd_init_attr domain = {
		IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS, -1, O_CREAT
	};

	srq_request = (struct ibv_srq_init_attr_ex){
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
		.srq_type = IBV_SRQT_XRC,
		.xrcd = keep(XRCD, ibv_open_xrcd(dev.context, &domain)),
	};
	srq_request.cq = cq_new(FEW);
	sweep_creation(fault, SRQ, create_srq, card_knows_the_srq);
}

static int set_limit(uint32_t limit)
{
	return ibv_modify_srq(srq, &(struct ibv_srq_attr){ .srq_limit = limit }, IBV_SRQ_LIMIT);
}

static int arm_srq(void)
{
	return set_limit(LIMIT);
}

static void disarm_srq(void)
{
	CHECK_EQ(limit_of(srq), LIMIT);
	CHECK_EQ(set_limit(0), 0);
}

static void srq_is_not_armed(void)
{
	CHECK_EQ(limit_of(srq), 0);
}

/* The verb allocates nothing. */
TEST(command_in_modify_srq)
{
	srq = srq_new(FEW, 1);
	sweep(COMMAND, TRIAL(.attempt = arm_srq, .undo = disarm_srq,
			     .prove_unchanged = srq_is_not_armed));
}
