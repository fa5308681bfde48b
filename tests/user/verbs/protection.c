// SPDX-License-Identifier: GPL-2.0
/*
 * A bad key, a missing right, a range out of bounds and a foreign PD each end
 * with the status that the InfiniBand specification names. No test here expects
 * a byte to move unless it says so, and the fixture checks that none did.
 */
#include "lib/fixture.h"

#define WORD	sizeof(uint64_t)

enum fault { STALE_KEY, WRONG_TAG, FOREIGN_PD, BEFORE_START, PAST_END, WRAPS, NO_RIGHT };

static const char *const fault_names[] = {
	"stale key", "wrong tag", "foreign PD", "before the start", "past the end",
	"wrapping address", "missing right",
};

/* A range of a new buffer that may not be used, for the one reason given. */
static struct ibv_sge forbidden(enum fault fault, int needed_right, size_t len)
{
	int rights = fault == NO_RIGHT ? ALL_RIGHTS & ~needed_right : ALL_RIGHTS;
	struct buffer *buffer;
	struct ibv_sge sge;

	step("%s", fault_names[fault]);
	if (!(rights & IBV_ACCESS_LOCAL_WRITE))
		rights = IBV_ACCESS_REMOTE_READ;
	/* One byte short, so that the address past the end is aligned for an atomic. */
	buffer = buffer_new(fault == FOREIGN_PD ? pd_new() : dev.pd, KIB - 1, rights);
	sge = buffer_sge(buffer, 0, len);
	CHECK_EQ(buffer->mr->rkey, sge.lkey);

	if (fault == STALE_KEY)
		destroy(buffer->mr);
	else if (fault == WRONG_TAG)
		sge.lkey = ibv_inc_rkey(sge.lkey);
	else if (fault == BEFORE_START)
		sge.addr -= WORD;
	else if (fault == PAST_END)
		sge.addr += KIB - len;
	else if (fault == WRAPS)
		sge.addr = -WORD;
	return sge;
}

static void try_remote_faults(enum ibv_wr_opcode opcode, int right, size_t len)
{
	struct end *a = pair_new(SHAPE());

	for (enum fault fault = STALE_KEY; fault <= NO_RIGHT; fault++) {
		struct ibv_sge target = forbidden(fault, right, len);
		struct ibv_send_wr *wr = request(a, opcode, 0, len);

		if (right == IBV_ACCESS_REMOTE_ATOMIC) {
			wr->wr.atomic.remote_addr = target.addr;
			wr->wr.atomic.rkey = target.lkey;
			wr->wr.atomic.compare_add = 1;
		} else {
			wr->wr.rdma.remote_addr = target.addr;
			wr->wr.rdma.rkey = target.lkey;
		}
		reconnect(a);
		post_and_fail(a, wr, IBV_WC_REM_ACCESS_ERR);
		expect_event(IBV_EVENT_QP_ACCESS_ERR, a->peer->qp);
		await_state(a, IBV_QPS_ERR);
		await_state(a->peer, IBV_QPS_ERR);
		verify_all();
	}
}

TEST(protection_refuses_a_remote_write)
{
	try_remote_faults(IBV_WR_RDMA_WRITE, IBV_ACCESS_REMOTE_WRITE, 64);
}

TEST(protection_refuses_a_remote_read)
{
	try_remote_faults(IBV_WR_RDMA_READ, IBV_ACCESS_REMOTE_READ, 64);
}

TEST(protection_refuses_a_remote_atomic)
{
	try_remote_faults(IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_ACCESS_REMOTE_ATOMIC, WORD);
}

static void try_local_faults(enum ibv_wr_opcode opcode, enum fault last)
{
	struct end *a = pair_new(SHAPE());

	for (enum fault fault = STALE_KEY; fault <= last; fault++) {
		struct ibv_send_wr *wr = request(a, opcode, 0, 64);

		*wr->sg_list = forbidden(fault, IBV_ACCESS_LOCAL_WRITE, 64);
		reconnect(a);
		post_receive(a->peer, 0, 64);
		post_and_fail(a, wr, IBV_WC_LOC_PROT_ERR);
		await_state(a, IBV_QPS_ERR);
		verify_all();
	}
}

/* Reading local memory takes no right. */
TEST(protection_refuses_the_source_of_a_send)
{
	try_local_faults(IBV_WR_SEND, WRAPS);
}

TEST(protection_refuses_the_destination_of_a_read)
{
	try_local_faults(IBV_WR_RDMA_READ, NO_RIGHT);
}

TEST(protection_refuses_the_destination_of_a_receive)
{
	struct end *a = pair_new(SHAPE());

	for (enum fault fault = STALE_KEY; fault <= NO_RIGHT; fault++) {
		struct ibv_sge sge = forbidden(fault, IBV_ACCESS_LOCAL_WRITE, 64);
		uint64_t id;

		reconnect(a);
		id = post_scatter(a->peer, &sge, 1);
		post_and_fail(a, request(a, IBV_WR_SEND, 0, 64), IBV_WC_REM_OP_ERR);
		expect_completion(a->peer->recv_cq, id, IBV_WC_LOC_PROT_ERR);
		await_state(a->peer, IBV_QPS_ERR);
		verify_all();
	}
}

TEST(protection_refuses_an_operation_that_the_qp_does_not_allow)
{
	static const struct {
		enum ibv_wr_opcode opcode;
		int right;
	} cases[] = {
		{ IBV_WR_RDMA_WRITE, IBV_ACCESS_REMOTE_WRITE },
		{ IBV_WR_RDMA_READ, IBV_ACCESS_REMOTE_READ },
		{ IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_ACCESS_REMOTE_ATOMIC },
	};
	struct end *a = pair_new(SHAPE());

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		enum ibv_wc_status status;

		step("opcode %d", cases[i].opcode);
		a->peer->attr.qp_access_flags = REMOTE_RIGHTS & ~cases[i].right;
		reconnect(a);
		post(a, request(a, cases[i].opcode, 0, WORD));
		/* It can be read as an unsupported request or as a missing right. */
		status = next_completion(a->send_cq).status;
		CHECK(status == IBV_WC_REM_INV_REQ_ERR || status == IBV_WC_REM_ACCESS_ERR);
		verify_all();
	}
}

TEST(protection_refuses_a_long_write_that_ends_past_the_region)
{
	struct end *a = pair_of(end_new(SHAPE()), end_new(SHAPE(.buffer_len = 4 * KIB)));

	connect_pair(a);
	post_and_fail(a, request(a, IBV_WR_RDMA_WRITE, 0, 4 * KIB + 1), IBV_WC_REM_ACCESS_ERR);
	accept_bytes(a->peer->buffer, 0, 4 * KIB);
}

TEST(protection_stops_an_overlong_rc_send_at_the_end_of_the_receive)
{
	static const size_t rooms[] = { 0, 100, KIB, 3 * KIB + 7 };
	struct end *a = pair_new(SHAPE());

	for (size_t i = 0; i < ARRAY_SIZE(rooms); i++) {
		uint64_t id;

		step("room for %zu bytes", rooms[i]);
		reconnect(a);
		id = post_receive(a->peer, 0, rooms[i]);
		post_and_fail(a, request(a, IBV_WR_SEND, 0, rooms[i] + 1), IBV_WC_REM_INV_REQ_ERR);
		expect_completion(a->peer->recv_cq, id, IBV_WC_LOC_LEN_ERR);
		accept_bytes(a->peer->buffer, 0, rooms[i]);
		verify_all();
	}
}

static void overfill_an_unreliable_receive(enum ibv_qp_type type)
{
	struct end *a = pair_connected(SHAPE(.type = type));
	uint64_t id = post_receive(a->peer, KIB, 100);

	post_and_wait(a, request(a, IBV_WR_SEND, 0, 101));
	expect_completion(a->peer->recv_cq, id, IBV_WC_LOC_LEN_ERR);
	accept_bytes(a->peer->buffer, KIB, 100);
	if (type == IBV_QPT_UD)
		accept_bytes(a->peer->buffer, KIB - GRH_BYTES, GRH_BYTES);
}

TEST(protection_stops_an_overlong_uc_send_at_the_end_of_the_receive)
{
	overfill_an_unreliable_receive(IBV_QPT_UC);
}

TEST(protection_stops_an_overlong_datagram_at_the_end_of_the_receive)
{
	overfill_an_unreliable_receive(IBV_QPT_UD);
}

TEST(protection_error_spares_the_work_before_it_and_flushes_the_rest)
{
	struct end *a = pair_connected(SHAPE());
	struct ibv_send_wr *good = request(a, IBV_WR_RDMA_WRITE, 0, 3 * KIB);
	struct ibv_send_wr *bad = request(a, IBV_WR_RDMA_WRITE, 4 * KIB, 100);
	struct ibv_send_wr *late = request(a, IBV_WR_RDMA_WRITE, 5 * KIB, 100);

	good->next = bad;
	bad->next = late;
	bad->send_flags = 0;
	bad->sg_list->lkey = ibv_inc_rkey(bad->sg_list->lkey);
	post_and_wait(a, good);
	expect_completion(a->send_cq, bad->wr_id, IBV_WC_LOC_PROT_ERR);
	expect_completion(a->send_cq, late->wr_id, IBV_WC_WR_FLUSH_ERR);
	settle();
	expect_copy(a->peer->buffer, a->buffer, 0, 3 * KIB);
}
