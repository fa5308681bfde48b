// SPDX-License-Identifier: GPL-2.0
/* Sends and receives of every awkward size and shape, on each transport. */
#include "lib/fixture.h"

#define INLINE_WANTED	400
#define LIST_ENTRIES	8

static void send_around(struct end *a, size_t middle, size_t limit)
{
	for (size_t len = middle - 1; len <= MIN(middle + 1, limit); len++) {
		step("%zu bytes", len);
		send_message(a, len);
	}
}

static void send_each_awkward_size(enum ibv_qp_type type)
{
	struct end *a = pair_connected(SHAPE(.type = type, .buffer_len = 3 * dev.page_size));
	enum ibv_mtu active = port_attr(dev.port)->active_mtu;
	size_t mtu = mtu_bytes(type == IBV_QPT_UD ? active : a->attr.path_mtu);
	size_t limit = type == IBV_QPT_UD ? mtu : SIZE_MAX;
	/* The first reaches 0; the last makes a message end with its page. */
	const size_t middles[] = {
		1, 4, a->cap.max_inline_data, 64, mtu, 2 * mtu, dev.page_size, 2 * dev.page_size,
		dev.page_size - GUARD_BYTES - MESSAGE_OFFSET,
	};

	for (size_t i = 0; i < ARRAY_SIZE(middles); i++)
		send_around(i % 2 ? a : a->peer, middles[i], limit);
}

TEST(rc_send_delivers_every_byte_around_the_mtu_and_a_page)
{
	send_each_awkward_size(IBV_QPT_RC);
}

TEST(uc_send_delivers_every_byte_around_the_mtu_and_a_page)
{
	send_each_awkward_size(IBV_QPT_UC);
}

TEST(ud_send_delivers_every_byte_up_to_the_mtu)
{
	send_each_awkward_size(IBV_QPT_UD);
}

TEST(rc_send_works_at_every_path_mtu)
{
	struct end *a = pair_new(SHAPE(.buffer_len = 66 * KIB));

	for (enum ibv_mtu mtu = IBV_MTU_256; mtu <= port_attr(dev.port)->active_mtu; mtu++) {
		a->attr.path_mtu = mtu;
		a->peer->attr.path_mtu = mtu;
		reconnect(a);
		send_around(a, mtu_bytes(mtu), SIZE_MAX);
		send_message(a, 64 * KIB + 1);
	}
}

/* The library sends the short ones by BlueFlame, and the rest by doorbell. */
static void send_each_inline_size(enum ibv_qp_type type)
{
	struct end *a = pair_connected(SHAPE(.type = type, .buffer_len = 2 * KIB,
					     .cap.max_inline_data = INLINE_WANTED));
	size_t limit = a->cap.max_inline_data;
	struct ibv_send_wr *wr, *bad;

	CHECK(limit >= INLINE_WANTED);
	for (size_t len = 1; len <= limit; len++) {
		step("%zu bytes", len);
		send_with(a, len, IBV_SEND_INLINE);
	}
	wr = request(a, IBV_WR_SEND, 0, limit + 1);
	wr->send_flags |= IBV_SEND_INLINE;
	CHECK(ibv_post_send(a->qp, wr, &bad));
	send_message(a, limit + 1);
}

TEST(rc_lone_inline_send_works_at_every_size)
{
	send_each_inline_size(IBV_QPT_RC);
}

TEST(ud_lone_inline_send_works_at_every_size)
{
	send_each_inline_size(IBV_QPT_UD);
}

TEST(rc_inline_send_needs_neither_a_key_nor_the_buffer_afterwards)
{
	struct end *a = pair_connected(SHAPE());
	char text[] = "gone before it is sent";
	struct ibv_send_wr *wr = request(a, IBV_WR_SEND, 0, sizeof(text));

	wr->sg_list[0] = (struct ibv_sge){ (uintptr_t)text, sizeof(text), 0 };
	wr->send_flags |= IBV_SEND_INLINE;
	expect_bytes(a->peer->buffer, 0, text, sizeof(text));
	post(a, wr);
	explicit_bzero(text, sizeof(text));
	expect_completion(a->peer->recv_cq, post_receive(a->peer, 0, KIB), IBV_WC_SUCCESS);
	expect_sent(a, wr);
}

static void send_pieces(struct end *a, int nr_gather, int nr_scatter, size_t len)
{
	struct ibv_send_wr *wr = request(a, IBV_WR_SEND, 0, len);
	bool has_header = a->qp->qp_type == IBV_QPT_UD;
	struct ibv_sge list[1 + LIST_ENTRIES], *scatter = list + 1;
	struct end *b = a->peer;
	static struct buffer *header;
	struct ibv_wc wc;
	uint64_t id;

	step("%zu bytes from %d pieces into %d", len, nr_gather, nr_scatter);
	header = header ?: buffer_new(dev.pd, GRH_BYTES, IBV_ACCESS_LOCAL_WRITE);
	list[0] = buffer_sge(header, 0, GRH_BYTES);
	wr->num_sge = nr_gather;
	deal_pieces(a, wr->sg_list, nr_gather, len);
	deal_pieces(b, scatter, nr_scatter, len + random_below(64));
	id = post_scatter(b, scatter - has_header, nr_scatter + has_header);
	post_and_wait(a, wr);
	wc = expect_completion(b->recv_cq, id, IBV_WC_SUCCESS);
	CHECK_EQ(wc.byte_len, len + has_header * GRH_BYTES);
	accept_bytes(header, 0, GRH_BYTES);
	expect_pieces(b, scatter, nr_scatter, wr->sg_list, nr_gather);
	verify(b->buffer);
}

static void send_each_list_shape(enum ibv_qp_type type, size_t max_len)
{
	struct end *a = pair_connected(SHAPE(.type = type, .buffer_len = 32 * KIB,
					     .cap.max_send_sge = LIST_ENTRIES,
					     .cap.max_recv_sge = LIST_ENTRIES + 1));

	for (int gather = 1; gather <= LIST_ENTRIES; gather++)
		for (int scatter = 1; scatter <= LIST_ENTRIES; scatter++)
			send_pieces(a, gather, scatter,
				    LIST_ENTRIES + random_below(max_len - LIST_ENTRIES));
}

TEST(rc_lists_gather_and_scatter_in_order)
{
	send_each_list_shape(IBV_QPT_RC, 3 * KIB);
}

TEST(ud_lists_gather_and_scatter_in_order)
{
	send_each_list_shape(IBV_QPT_UD, MIN(3 * KIB, mtu_bytes(port_attr(dev.port)->active_mtu)));
}

TEST(rc_empty_gather_entry_adds_nothing)
{
	struct end *a = pair_connected(SHAPE(.cap.max_send_sge = 3));
	struct ibv_send_wr *wr = request(a, IBV_WR_SEND, 0, 10);
	uint64_t id = post_receive(a->peer, 0, KIB);

	wr->sg_list[1] = buffer_sge(a->buffer, KIB, 0);
	wr->sg_list[2] = buffer_sge(a->buffer, 10, 20);
	wr->num_sge = 3;
	post_and_wait(a, wr);
	expect_received(a->peer, id, 0, 30);
}

static void send_with_immediate(enum ibv_qp_type type, size_t longest)
{
	struct end *a = pair_connected(SHAPE(.type = type));
	const size_t lens[] = { 0, 5, longest };

	for (size_t i = 0; i < ARRAY_SIZE(lens); i++) {
		struct ibv_send_wr *wr = request(a, IBV_WR_SEND_WITH_IMM, KIB, lens[i]);
		uint64_t id = post_receive(a->peer, KIB, longest);
		struct ibv_wc wc;

		step("%zu bytes", lens[i]);
		wr->imm_data = htobe32(random_word());
		post_and_wait(a, wr);
		wc = expect_received(a->peer, id, KIB, lens[i]);
		CHECK_EQ(wc.opcode, IBV_WC_RECV);
		CHECK(wc.wc_flags & IBV_WC_WITH_IMM);
		CHECK_EQ(wc.imm_data, wr->imm_data);
		verify(a->peer->buffer);
	}
}

TEST(rc_send_carries_its_immediate)
{
	send_with_immediate(IBV_QPT_RC, 3 * KIB);
}

TEST(uc_send_carries_its_immediate)
{
	send_with_immediate(IBV_QPT_UC, 3 * KIB);
}

TEST(ud_send_carries_its_immediate)
{
	send_with_immediate(IBV_QPT_UD, 256);
}

TEST(rc_only_signalled_sends_complete_unless_the_qp_signals_all)
{
	struct end *a = pair_of(end_new(SHAPE()), end_new(SHAPE(.signal_all = true)));
	struct ibv_send_wr *wr;

	connect_pair(a);
	wr = request(a, IBV_WR_RDMA_WRITE, 0, 0);
	wr->send_flags = 0;
	post(a, wr);
	send_message(a, 1);
	expect_empty(a->send_cq);

	wr = request(a->peer, IBV_WR_RDMA_WRITE, 0, 0);
	wr->send_flags = 0;
	post_and_wait(a->peer, wr);
}
