// SPDX-License-Identifier: GPL-2.0
/*
 * An unprivileged user knows every number and key of the victim's, and gets nothing by
 * them. The fixture checks at the end that no byte of the victim's has changed.
 */
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include <infiniband/mlx4dv.h>

#include "lib/raw.h"
#include "unprivileged.h"

#define WORD		sizeof(uint64_t)
/* The model's key for all of physical memory, which verbs does not tell a program. */
#define RESERVED_KEY	0x700
/* There is RAM at this address in each guest. */
#define SOME_RAM	(16 * MIB)
#define HANDLES		16

static struct end *victim;
static struct ibv_qp *victims_target;
static struct ibv_sge coveted;

static void try_as_local_memory(struct end *a, enum ibv_wr_opcode opcode)
{
	struct ibv_send_wr *wr = request(a, opcode, 0, WORD);

	step("local memory of opcode %d", opcode);
	*wr->sg_list = coveted;
	reconnect(a);
	post_receive(a->peer, MESSAGE_OFFSET, WORD);
	post_and_fail(a, wr, IBV_WC_LOC_PROT_ERR);
}

static void try_as_remote_memory(struct end *a, enum ibv_wr_opcode opcode)
{
	struct ibv_send_wr *wr = request(a, opcode, 0, WORD);

	step("remote memory of opcode %d", opcode);
	if (opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
		wr->wr.atomic.remote_addr = coveted.addr;
		wr->wr.atomic.rkey = coveted.lkey;
		wr->wr.atomic.compare_add = 1;
	} else {
		wr->wr.rdma.remote_addr = coveted.addr;
		wr->wr.rdma.rkey = coveted.lkey;
	}
	reconnect(a);
	post_and_fail(a, wr, IBV_WC_REM_ACCESS_ERR);
	expect_event(IBV_EVENT_QP_ACCESS_ERR, a->peer->qp);
}

static void try_as_a_receive(struct ibv_srq *srq)
{
	struct end *a = pair_connected(SHAPE(.srq = srq));
	uint64_t id = post_scatter(a->peer, &coveted, 1);

	step("a receive%s", srq ? " of an SRQ" : "");
	post_and_fail(a, request(a, IBV_WR_SEND, 0, WORD), IBV_WC_REM_OP_ERR);
	expect_completion(a->peer->recv_cq, id, IBV_WC_LOC_PROT_ERR);
}

static void try_under_a_window(struct end *a)
{
	struct ibv_mr claimed = { .context = dev.context, .pd = dev.pd, .lkey = coveted.lkey };
	struct ibv_mw_bind bind = {
		.send_flags = IBV_SEND_SIGNALED,
		.bind_info = { &claimed, coveted.addr, WORD, IBV_ACCESS_REMOTE_READ },
	};

	step("a window");
	reconnect(a);
	CHECK_EQ(ibv_bind_mw(a->qp, keep(MW, ibv_alloc_mw(dev.pd, IBV_MW_TYPE_1)), &bind), 0);
	expect_completion(a->send_cq, bind.wr_id, IBV_WC_MW_BIND_ERR);
}

static void try_every_use_of_the_key(void)
{
	struct end *a = pair_new(SHAPE());

	tolerate_events();
	try_as_local_memory(a, IBV_WR_SEND);
	try_as_local_memory(a, IBV_WR_RDMA_READ);
	try_as_local_memory(pair_new(SHAPE(.type = IBV_QPT_UC)), IBV_WR_SEND);
	try_as_local_memory(pair_new(SHAPE(.type = IBV_QPT_UD)), IBV_WR_SEND);
	try_as_remote_memory(a, IBV_WR_RDMA_READ);
	try_as_remote_memory(a, IBV_WR_RDMA_WRITE);
	try_as_remote_memory(a, IBV_WR_ATOMIC_FETCH_AND_ADD);
	try_under_a_window(a);
	try_as_a_receive(NULL);
	try_as_a_receive(srq_new(1, 1));
}

TEST(isolation_keeps_a_key_from_a_stranger)
{
	victim = pair_connected(SHAPE());
	victim->buffer = buffer_new(dev.pd, KIB, ALL_RIGHTS | IBV_ACCESS_MW_BIND);
	coveted = buffer_sge(victim->buffer, 0, WORD);
	run_unprivileged(try_every_use_of_the_key);
	verify_all();
	rdma(victim->peer, IBV_WR_RDMA_READ, 0, KIB);
}

TEST(isolation_keeps_the_reserved_key_from_a_stranger)
{
	coveted = (struct ibv_sge){ SOME_RAM, WORD, RESERVED_KEY };
	run_unprivileged(try_every_use_of_the_key);
}

static struct ibv_xrcd *domain_new(void)
{
	struct ibv_xrcd_init_attr init = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = -1,
		.oflags = O_CREAT,
	};

	return keep(XRCD, ibv_open_xrcd(dev.context, &init));
}

static void try_the_victims_qps(void)
{
	struct ibv_qp_open_attr open = {
		.comp_mask = IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE,
		.qp_num = victims_target->qp_num,
		.xrcd = domain_new(),
		.qp_type = IBV_QPT_XRC_RECV,
	};
	struct ib_uverbs_destroy_qp_resp reply;
	struct ib_uverbs_destroy_qp command = { };
	struct raw_part in = { .core = &command, .core_len = sizeof(command) };
	struct raw_part out = { .core = &reply, .core_len = sizeof(reply) };
	struct raw *raw = raw_new();

	CHECK(victim->qp->handle < HANDLES);
	for (; command.qp_handle < HANDLES; command.qp_handle++)
		CHECK(raw_command(raw, IB_USER_VERBS_CMD_DESTROY_QP, in, out));
	CHECK(!ibv_open_qp(dev.context, &open));
}

TEST(isolation_keeps_qps_from_a_stranger)
{
	victim = pair_connected(SHAPE());
	victims_target = end_new(SHAPE(.type = IBV_QPT_XRC_RECV, .xrcd = domain_new()))->qp;
	run_unprivileged(try_the_victims_qps);
	send_message(victim, KIB);
}

static struct mlx4dv_qp expose(struct ibv_qp *qp)
{
	struct mlx4dv_qp exposed = { };
	struct mlx4dv_obj object = { .qp = { qp, &exposed } };

	CHECK_EQ(mlx4dv_init_obj(&object, MLX4DV_OBJ_QP), 0);
	return exposed;
}

static void ring_for_the_victim(void)
{
	struct end *a = pair_connected(SHAPE());

	atomic_store((_Atomic uint32_t *)expose(a->qp).sdb, expose(victim->qp).doorbell_qpn);
	send_message(a, KIB);
	/* Offsets that would be the pages of other contexts, if they counted from the first */
	for (off_t page = CLOCK_PAGE + 1; page < (off_t)(4 * KIB); page++)
		CHECK(mmap(NULL, dev.page_size, PROT_WRITE, MAP_SHARED, dev.context->cmd_fd,
			   page * dev.page_size) == MAP_FAILED);
}

/* Its scenario checks that the model took the doorbell for a foreign one. */
TEST(isolation_gives_a_stranger_other_doorbells)
{
	victim = pair_connected(SHAPE());
	run_unprivileged(ring_for_the_victim);
	send_message(victim, KIB);
}
