// SPDX-License-Identifier: GPL-2.0
/* mlx4d_post_send(), to a peer on libibverbs. */
#include "taken.h"

#define LONGEST_INLINE	900
#define MOST_SGES	9
#define LIST		3

/* The peer's completion also shows that a write's bytes have arrived. */
static void deliver(struct taken *a, struct ibv_send_wr *wr, size_t len)
{
	struct end *b = a->end->peer;
	bool writes = wr->opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
	const struct ibv_sge whole = buffer_sge(b->buffer, MESSAGE_OFFSET, len);
	size_t header = b->qp->qp_type == IBV_QPT_UD ? GRH_BYTES : 0;
	uint64_t id = post_receive(b, MESSAGE_OFFSET, writes ? 0 : KIB);
	struct ibv_wc wc;

	wr->imm_data = random_word();
	taken_post_and_wait(a, wr, writes ? IBV_WC_RDMA_WRITE : IBV_WC_SEND);
	wc = expect_completion(b->recv_cq, id, IBV_WC_SUCCESS);
	CHECK_EQ(wc.byte_len, len + header);
	CHECK_EQ(!!(wc.wc_flags & IBV_WC_WITH_IMM), wr->opcode != IBV_WR_SEND);
	CHECK(wr->opcode == IBV_WR_SEND || wc.imm_data == wr->imm_data);
	accept_bytes(b->buffer, MESSAGE_OFFSET - header, header);
	expect_pieces(b, &whole, 1, wr->sg_list, wr->num_sge);
	verify(b->buffer);
}

/* Short WQEs take the places of long ones, so a missing stamp sends stale bytes. */
static void send_at_random(enum ibv_qp_type type, uint32_t max_len, unsigned int flags)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_SEND, IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE_WITH_IMM,
	};
	struct taken *a = taken_pair(type, flags & IBV_SEND_INLINE ? max_len : 0, MOST_SGES);

	for (size_t i = 0; i < ROUNDS; i++) {
		size_t len = i % 2 ? i / 2 : 1 + random_below(max_len);
		enum ibv_wr_opcode opcode = opcodes[random_below(type == IBV_QPT_UD ? 2 : 3)];
		struct ibv_send_wr *wr = request(a->end, opcode, MESSAGE_OFFSET, len);

		step("request %zu, of %zu bytes", i, len);
		wr->send_flags |= flags;
		wr->num_sge = len ? 1 + random_below(MIN(len, MOST_SGES)) : 0;
		if (len)
			deal_pieces(a->end, wr->sg_list, wr->num_sge, len);
		deliver(a, wr, len);
	}
}

TEST(send_inline_on_rc)
{
	send_at_random(IBV_QPT_RC, MAX_INLINE, IBV_SEND_INLINE);
}

TEST(send_inline_on_uc_in_the_longest_wqes)
{
	send_at_random(IBV_QPT_UC, LONGEST_INLINE, IBV_SEND_INLINE);
}

TEST(send_inline_on_ud)
{
	send_at_random(IBV_QPT_UD, MAX_INLINE, IBV_SEND_INLINE);
}

TEST(send_gathers_on_rc)
{
	send_at_random(IBV_QPT_RC, LONGEST_INLINE, 0);
}

TEST(send_gathers_on_uc)
{
	send_at_random(IBV_QPT_UC, LONGEST_INLINE, 0);
}

TEST(send_gathers_on_ud)
{
	send_at_random(IBV_QPT_UD, LONGEST_INLINE, 0);
}

TEST(send_reaches_a_multicast_group)
{
	const union ibv_gid group = { .raw = { 0xff, 0x12, [15] = 18 } };
	struct taken *a = taken_pair(IBV_QPT_UD, 0, 1);
	struct ibv_ah_attr path = a->end->attr.ah_attr;
	uint16_t lid = on_ethernet() ? 0 : 0xc018;
	struct end *b = a->end->peer;

	path.dlid = lid;
	add_grh(&path, group);
	CHECK_EQ(mlx4d_init_dest(&a->dest, dev.pd, &path, 0xffffff, b->attr.qkey), 0);
	CHECK_EQ(be16toh(a->dest.seg.av.dlid), lid ?: 0xc000);
	CHECK_EQ(ibv_attach_mcast(b->qp, &group, lid), 0);
	deliver(a, request(a->end, IBV_WR_SEND, 0, MAX_INLINE), MAX_INLINE);
	CHECK_EQ(ibv_detach_mcast(b->qp, &group, lid), 0);
}

TEST(send_takes_an_empty_sge_as_empty)
{
	struct taken *a = taken_pair(IBV_QPT_RC, MAX_INLINE, MOST_SGES);

	for (int i = 0; i < 2 * MOST_SGES; i++) {
		struct ibv_send_wr *wr = request(a->end, IBV_WR_SEND, 0, 1);
		size_t len = MAX_INLINE;

		wr->num_sge = MOST_SGES;
		wr->send_flags |= i % 2 ? IBV_SEND_INLINE : 0;
		deal_pieces(a->end, wr->sg_list, wr->num_sge, len);
		len -= wr->sg_list[i / 2].length;
		wr->sg_list[i / 2].length = 0;
		deliver(a, wr, len);
	}
}

/* Each list reads bytes, and with a fence writes them back to another place. */
TEST(send_reads_and_writes_with_a_fence)
{
	struct taken *a = taken_pair(IBV_QPT_RC, 0, 1);
	struct buffer *near = a->end->buffer, *far = a->end->peer->buffer;

	for (int i = 0; i < ROUNDS; i++) {
		size_t len = 1 + random_below(3 * KIB);
		struct ibv_send_wr *read = request(a->end, IBV_WR_RDMA_READ, 0, len);
		struct ibv_send_wr *write = request(a->end, IBV_WR_RDMA_WRITE, 0, len);
		struct mlx4d_wc wc;

		scramble(far, 0, len);
		read->send_flags = 0;
		read->next = write;
		write->send_flags |= IBV_SEND_FENCE;
		write->wr.rdma.remote_addr += 4 * KIB;
		taken_post_and_wait(a, read, IBV_WC_RDMA_WRITE);

		/* An ACK may overtake the bytes on their way to memory; a read may not. */
		wc = taken_post_and_wait(a, request(a->end, IBV_WR_RDMA_READ, 0, len),
					 IBV_WC_RDMA_READ);
		CHECK_EQ(mlx4d_wc_byte_len(&wc), len);
		expect_copy(near, far, 0, len);
		expect_bytes(far, 4 * KIB, far->expected, len);
		verify_all();
	}
}

TEST(send_atomics)
{
	struct taken *a = taken_pair(IBV_QPT_RC, 0, 1);
	struct buffer *near = a->end->buffer, *far = a->end->peer->buffer;

	if (dev.attr.atomic_cap == IBV_ATOMIC_NONE)
		skip("the device has no atomics");
	for (int i = 0; i < ROUNDS; i++) {
		bool adds = i % 3 == 0, matches = i % 3 == 1;
		struct ibv_send_wr *wr = request(a->end, adds ? IBV_WR_ATOMIC_FETCH_AND_ADD :
								IBV_WR_ATOMIC_CMP_AND_SWP,
						 0, sizeof(uint64_t));
		uint64_t old, new;

		memcpy(&old, far->expected, sizeof(old));
		wr->wr.atomic.compare_add = matches ? old : random_word();
		wr->wr.atomic.swap = random_word();
		new = adds ? old + wr->wr.atomic.compare_add : matches ? wr->wr.atomic.swap : old;
		taken_post_and_wait(a, wr, adds ? IBV_WC_FETCH_ADD : IBV_WC_COMP_SWAP);
		expect_bytes(near, 0, &old, sizeof(old));
		expect_bytes(far, 0, &new, sizeof(new));
		verify_all();
	}
}

/* Returns the last request. All have MLX4D_MORE, and only the last is signaled. */
static struct mlx4d_send_wr open_list(struct taken *a)
{
	struct mlx4d_send_wr wr;

	for (size_t i = 0; i < LIST; i++) {
		scramble(a->end->buffer, i * KIB, MAX_INLINE);
		expect_copy(a->end->peer->buffer, a->end->buffer, i * KIB, MAX_INLINE);
		wr = translate(a, request(a->end, IBV_WR_RDMA_WRITE, i * KIB, MAX_INLINE));
		wr.flags = MLX4D_MORE | MLX4D_INLINE_DATA | (i == LIST - 1 ? MLX4D_SIGNALED : 0);
		CHECK_EQ(mlx4d_post_send(a->qp, &wr), 0);
	}
	return wr;
}

TEST(send_list_ends_with_a_request_a_flush_or_a_failure)
{
	struct taken *a = taken_pair(IBV_QPT_RC, MAX_INLINE, 1);

	for (int i = 0; i < ROUNDS / LIST; i++) {
		struct mlx4d_send_wr wr = open_list(a);

		wr.flags = MLX4D_INLINE_DATA;
		wr.opcode = i % 3 ? MLX4D_RDMA_READ : MLX4D_RDMA_WRITE;
		if (i % 3 == 2)
			mlx4d_flush_sends(a->qp);
		else
			CHECK_EQ(mlx4d_post_send(a->qp, &wr), i % 3 ? EINVAL : 0);
		taken_wc(a->attr.send_cq, wr.wr_id, IBV_WC_SUCCESS);
		taken_post_and_wait(a, request(a->end, IBV_WR_RDMA_READ, 0, 0), IBV_WC_RDMA_READ);
		verify_all();
	}
}

/* Keeps the send queue full of writes that ask for no completion. */
static void stream(uint32_t signal_every, uint64_t count)
{
	struct end *end = pair_connected(SHAPE(.cap.max_inline_data = MAX_INLINE));
	struct taken *a = take(end, (struct mlx4d_qp_attr){ .signal_every = signal_every });
	uint32_t room = end->cap.max_send_wr, slots = end->buffer->len / sizeof(uint64_t);
	uint64_t posted = 0, completed = 0;

	while (completed + signal_every <= count) {
		const struct ibv_sge sge = { (uintptr_t)&posted, sizeof(posted), 0 };
		size_t offset = posted % slots * sizeof(posted);
		const struct mlx4d_send_wr wr = {
			.wr_id = posted + 1, .opcode = MLX4D_RDMA_WRITE, .flags = MLX4D_INLINE_DATA,
			.sg_list = &sge, .num_sge = 1, .rkey = end->peer->buffer->mr->rkey,
			.remote_addr = end->peer->buffer->iova + offset,
		};
		bool is_full = posted - completed == room;

		CHECK_EQ(mlx4d_send_credits(a->qp), room - (posted - completed));
		if (is_full)
			CHECK_EQ(mlx4d_post_send(a->qp, &wr), ENOMEM);
		if (is_full || posted == count) {
			completed += signal_every;
			taken_wc(a->attr.send_cq, completed, IBV_WC_SUCCESS);
			continue;
		}
		CHECK_EQ(mlx4d_post_send(a->qp, &wr), 0);
		expect_bytes(end->peer->buffer, offset, &posted, sizeof(posted));
		posted++;
	}
	taken_post_and_wait(a, request(end, IBV_WR_RDMA_READ, 0, 0), IBV_WC_RDMA_READ);
}

TEST(send_signals_every_nth_and_keeps_the_credits)
{
	stream(1, 2 * ROUNDS);
	stream(7, 2 * ROUNDS);
}

LONG_TEST(send_counters_wrap_at_16_bits)
{
	stream(16, UINT16_MAX + 2 * ROUNDS);
}

TEST(send_signals_all_if_the_qp_says_so)
{
	struct taken *a = take(pair_connected(SHAPE(.signal_all = true)), (struct mlx4d_qp_attr){});

	for (int i = 0; i < LIST; i++) {
		struct ibv_send_wr *wr = request(a->end, IBV_WR_RDMA_READ, 0, 0);

		wr->send_flags = 0;
		taken_post_and_wait(a, wr, IBV_WC_RDMA_READ);
	}
}

static void expect_refused(struct taken *a, struct mlx4d_send_wr wr, int error)
{
	unsigned int credits = mlx4d_send_credits(a->qp);

	CHECK_EQ(mlx4d_post_send(a->qp, &wr), error);
	CHECK_EQ(mlx4d_send_credits(a->qp), credits);
}

#define WR(...)	((struct mlx4d_send_wr){ .sg_list = sges, __VA_ARGS__ })

TEST(send_refuses_what_the_qp_cannot_do)
{
	struct taken *rc = taken_pair(IBV_QPT_RC, LONGEST_INLINE, 1);
	struct taken *uc = taken_pair(IBV_QPT_UC, 0, 1), *ud = taken_pair(IBV_QPT_UD, 0, 1);
	struct ibv_sge sges[MAX_SGE] = { { .length = 913 }, { .length = UINT32_MAX } };

	expect_refused(rc, WR(.opcode = 0), EINVAL);
	expect_refused(rc, WR(.opcode = MLX4D_SEND + 32), EINVAL);
	expect_refused(rc, WR(.opcode = MLX4D_SEND, .dest = &ud->dest), EINVAL);
	expect_refused(rc, WR(.opcode = MLX4D_ATOMIC_CMP_AND_SWP, .flags = MLX4D_INLINE_DATA),
		       EINVAL);
	expect_refused(rc, WR(.opcode = MLX4D_RDMA_READ, .flags = MLX4D_INLINE_DATA), EINVAL);
	expect_refused(uc, WR(.opcode = MLX4D_RDMA_READ), EINVAL);
	expect_refused(uc, WR(.opcode = MLX4D_ATOMIC_FETCH_AND_ADD), EINVAL);
	expect_refused(ud, WR(.opcode = MLX4D_SEND), EINVAL);
	expect_refused(ud, WR(.opcode = MLX4D_RDMA_WRITE, .dest = &ud->dest), EINVAL);

	expect_refused(uc, WR(.opcode = MLX4D_RDMA_WRITE, .num_sge = 3), EMSGSIZE);
	expect_refused(rc, WR(.opcode = MLX4D_RDMA_READ, .num_sge = 31), EMSGSIZE);
	expect_refused(rc, WR(.opcode = MLX4D_SEND, .num_sge = 63), EMSGSIZE);
	/* 913 bytes would fit the stride of 1024, but not the WQE's size field. */
	for (uint32_t count = 1; count <= 2; count++)
		expect_refused(rc, WR(.opcode = MLX4D_RDMA_WRITE, .flags = MLX4D_INLINE_DATA,
				      .num_sge = count), EMSGSIZE);
}
