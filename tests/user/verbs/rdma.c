// SPDX-License-Identifier: GPL-2.0
/* RDMA writes and reads, atomics, and the order between them. */
#include "lib/fixture.h"

#define WORD	sizeof(uint64_t)

static void move_each_awkward_size(enum ibv_wr_opcode opcode)
{
	struct end *a = pair_connected(SHAPE(.buffer_len = 66 * KIB));
	size_t mtu = mtu_bytes(a->attr.path_mtu);
	const size_t middles[] = { 1, 64, mtu, 2 * mtu, dev.page_size, 64 * KIB };

	for (size_t i = 0; i < ARRAY_SIZE(middles); i++) {
		for (size_t len = middles[i] - 1; len <= middles[i] + 1; len++) {
			step("%zu bytes", len);
			rdma(a, opcode, random_below(KIB), len);
		}
	}
}

TEST(rdma_write_delivers_every_byte_around_the_mtu_and_a_page)
{
	move_each_awkward_size(IBV_WR_RDMA_WRITE);
}

TEST(rdma_read_fetches_every_byte_around_the_mtu_and_a_page)
{
	move_each_awkward_size(IBV_WR_RDMA_READ);
}

TEST(rdma_moves_a_mebibyte)
{
	struct end *a = pair_connected(SHAPE(.buffer_len = MIB));

	rdma(a, IBV_WR_RDMA_WRITE, 0, MIB);
	rdma(a, IBV_WR_RDMA_READ, 0, MIB);
}

TEST(rdma_of_no_bytes_needs_no_key)
{
	struct end *a = pair_connected(SHAPE());
	struct ibv_send_wr *write = request(a, IBV_WR_RDMA_WRITE, 0, 0);
	struct ibv_send_wr *read = request(a, IBV_WR_RDMA_READ, 0, 0);

	memset(&write->wr, 0, sizeof(write->wr));
	memset(&read->wr, 0, sizeof(read->wr));
	post_and_wait(a, write);
	post_and_wait(a, read);
}

static void write_with_immediate(enum ibv_qp_type type)
{
	struct end *a = pair_connected(SHAPE(.type = type));
	static const size_t lens[] = { 0, 7, 3 * KIB };

	for (size_t i = 0; i < ARRAY_SIZE(lens); i++) {
		struct ibv_send_wr *wr = request(a, IBV_WR_RDMA_WRITE_WITH_IMM, KIB, lens[i]);
		/* The receive is used up, but its buffer stays as it is. */
		uint64_t id = post_receive(a->peer, 0, 100);
		struct ibv_wc wc;

		step("%zu bytes", lens[i]);
		wr->imm_data = htobe32(random_word());
		post_and_wait(a, wr);
		wc = expect_received(a->peer, id, KIB, lens[i]);
		CHECK_EQ(wc.opcode, IBV_WC_RECV_RDMA_WITH_IMM);
		CHECK(wc.wc_flags & IBV_WC_WITH_IMM);
		CHECK_EQ(wc.imm_data, wr->imm_data);
		verify(a->peer->buffer);
	}
}

TEST(rdma_write_with_immediate_completes_a_receive_on_rc)
{
	write_with_immediate(IBV_QPT_RC);
}

TEST(rdma_write_with_immediate_completes_a_receive_on_uc)
{
	write_with_immediate(IBV_QPT_UC);
}

TEST(rdma_reads_past_the_qps_depth_wait_their_turn)
{
	struct end *a = pair_new(SHAPE(.buffer_len = 48 * KIB));
	struct ibv_send_wr *wrs[16];

	a->attr.max_rd_atomic = 1;
	a->peer->attr.max_dest_rd_atomic = 1;
	connect_pair(a);
	for (size_t i = 0; i < ARRAY_SIZE(wrs); i++) {
		wrs[i] = request(a, IBV_WR_RDMA_READ, i * 3 * KIB, 3 * KIB);
		if (i)
			wrs[i - 1]->next = wrs[i];
	}
	post(a, wrs[0]);
	for (size_t i = 0; i < ARRAY_SIZE(wrs); i++)
		expect_sent(a, wrs[i]);
	expect_copy(a->buffer, a->peer->buffer, 0, a->buffer->len);
}

TEST(rdma_fence_holds_a_send_until_the_read_before_it_is_done)
{
	const size_t len = 32 * KIB;
	struct end *a = pair_connected(SHAPE(.buffer_len = 2 * len));
	struct ibv_send_wr *read = request(a, IBV_WR_RDMA_READ, 0, len);
	struct ibv_send_wr *send = request(a, IBV_WR_SEND, len - KIB, KIB);
	struct buffer *remote = a->peer->buffer;
	uint64_t id = post_receive(a->peer, len, KIB);

	/* The send returns the last bytes that the read brings. */
	read->next = send;
	send->send_flags |= IBV_SEND_FENCE;
	post(a, read);
	expect_sent(a, read);
	expect_sent(a, send);
	expect_completion(a->peer->recv_cq, id, IBV_WC_SUCCESS);
	expect_copy(a->buffer, remote, 0, len);
	expect_bytes(remote, len, remote->expected + len - KIB, KIB);
}

static struct end *pair_for_atomics(void)
{
	if (dev.attr.atomic_cap == IBV_ATOMIC_NONE)
		skip("the device has no atomics");
	return pair_connected(SHAPE());
}

static void store(struct buffer *buffer, uint64_t value)
{
	memcpy(buffer->data, &value, WORD);
	accept_bytes(buffer, 0, WORD);
}

/* These cards keep the target, and return its old value, in the host's byte order. */
static void run_atomic(struct end *a, struct ibv_send_wr *wr, uint64_t before, uint64_t after)
{
	store(a->peer->buffer, before);
	post_and_wait(a, wr);
	post_and_wait(a, request(a, IBV_WR_RDMA_READ, 0, 0));
	expect_bytes(a->buffer, 0, &before, WORD);
	expect_bytes(a->peer->buffer, 0, &after, WORD);
	verify_all();
}

TEST(atomic_add_returns_the_old_value_and_carries)
{
	static const uint64_t cases[][2] = {
		{ 0xff, 1 }, { UINT32_MAX, 1 }, { UINT64_MAX, 2 },
		{ 0x0102030405060708, 0x10f0e0d0c0b0a090 },
	};
	struct end *a = pair_for_atomics();

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct ibv_send_wr *wr = request(a, IBV_WR_ATOMIC_FETCH_AND_ADD, 0, WORD);

		step("case %zu", i);
		wr->wr.atomic.compare_add = cases[i][1];
		run_atomic(a, wr, cases[i][0], cases[i][0] + cases[i][1]);
	}
}

TEST(atomic_swap_happens_only_when_every_bit_matches)
{
	static const uint64_t differences[] = { 0, 1, 1ULL << 32, 1ULL << 63 };
	struct end *a = pair_for_atomics();

	for (size_t i = 0; i < ARRAY_SIZE(differences); i++) {
		struct ibv_send_wr *wr = request(a, IBV_WR_ATOMIC_CMP_AND_SWP, 0, WORD);
		uint64_t old = random_word();

		step("case %zu", i);
		wr->wr.atomic.compare_add = old ^ differences[i];
		wr->wr.atomic.swap = random_word();
		run_atomic(a, wr, old, differences[i] ? old : wr->wr.atomic.swap);
	}
}

TEST(atomic_adds_from_two_qps_each_see_a_value_of_their_own)
{
	struct end *ends[] = { pair_for_atomics(), pair_for_atomics() };
	struct buffer *counter = ends[0]->peer->buffer;
	const uint64_t each = 30, total = 2 * each;
	uint64_t seen = 0, value;

	ends[1]->peer->buffer = counter;
	store(counter, 0);
	for (uint64_t i = 0; i < total; i++) {
		struct end *a = ends[i % 2];
		struct ibv_send_wr *wr = request(a, IBV_WR_ATOMIC_FETCH_AND_ADD, 0, WORD);

		wr->sg_list->addr += i * WORD;
		wr->wr.atomic.compare_add = 1;
		post(a, wr);
	}
	for (uint64_t i = 0; i < total; i++) {
		struct end *a = ends[i % 2];

		CHECK_EQ(next_completion(a->send_cq).status, IBV_WC_SUCCESS);
		accept_bytes(a->buffer, i * WORD, WORD);
		memcpy(&value, a->buffer->data + i * WORD, WORD);
		CHECK(value < total);
		seen |= 1ULL << value;
	}
	CHECK_EQ(seen, (1ULL << total) - 1);
	expect_bytes(counter, 0, &total, WORD);
}

TEST(atomic_at_a_misaligned_address_is_an_invalid_request)
{
	struct end *a = pair_for_atomics();
	struct ibv_send_wr *wr = request(a, IBV_WR_ATOMIC_FETCH_AND_ADD, 0, WORD);

	wr->wr.atomic.remote_addr += WORD / 2;
	wr->wr.atomic.compare_add = 1;
	post_and_fail(a, wr, IBV_WC_REM_INV_REQ_ERR);
	expect_event(IBV_EVENT_QP_REQ_ERR, a->peer->qp);
	await_state(a->peer, IBV_QPS_ERR);
}
