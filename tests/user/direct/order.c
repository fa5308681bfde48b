// SPDX-License-Identifier: GPL-2.0
/*
 * The order of the fast path's stores. A guest on x86 would never show a missing barrier, so here
 * each barrier notes which words have changed since the last. The HCA takes no part.
 */
#define MLX4_DIRECT_BARRIER_H
static void barrier(char kind);
#define mlx4d_wmb()		barrier('w')
#define mlx4d_rmb()		barrier('r')
#define mlx4d_wc_fence()	barrier('f')

#include "taken.h"

#define SEND_WQES	16
#define WQE_WORDS	64
#define CHUNK_WORDS	16
#define RECV_WQES	4
#define MOST_SGES	9

static struct memory {
	uint32_t bf[2 * WQE_WORDS];
	uint32_t sq[SEND_WQES][WQE_WORDS];
	uint32_t rq[RECV_WQES * WQE_WORDS];
	uint32_t doorbell, record;
} memory __attribute__((__aligned__(2 * WQE_WORDS * sizeof(uint32_t)))), seen, epochs;

/* The barriers of the call so far. A word's epoch is 1 more than their count when it changed. */
static char barriers[16];

static void note_stores(void)
{
	uint32_t *now = (void *)&memory, *old = (void *)&seen, *epoch = (void *)&epochs;

	for (size_t i = 0; i < sizeof(memory) / sizeof(*now); i++)
		if (now[i] != old[i])
			epoch[i] = strlen(barriers) + 1;
	seen = memory;
}

static void barrier(char kind)
{
	note_stores();
	CHECK(strlen(barriers) < sizeof(barriers) - 1);
	barriers[strlen(barriers)] = kind;
}

static void begin_call(void)
{
	memory.doorbell = 0;
	seen = memory;
	memset(&epochs, 0, sizeof(epochs));
	memset(barriers, 0, sizeof(barriers));
}

static uint32_t latest(const uint32_t *epoch, size_t words)
{
	uint32_t most = 0;

	while (words--)
		most = MAX(most, epoch[words]);
	return most;
}

static void check_send(size_t index, bool by_bf)
{
	size_t words = (be32toh(memory.sq[index][1]) & 0x3f) * 4;
	uint32_t *wqe = epochs.sq[index], owner = wqe[0];

	for (size_t at = CHUNK_WORDS; at < words; at += CHUNK_WORDS)
		CHECK(wqe[at] > latest(wqe + at + 1, CHUNK_WORDS - 1));
	CHECK(owner > latest(wqe + 1, WQE_WORDS - 1));

	if (by_bf) {
		for (size_t i = 0; i < ARRAY_SIZE(epochs.bf); i++)
			CHECK(!epochs.bf[i] || epochs.bf[i] == owner + 1);
		CHECK(!strcmp(barriers + owner - 1, "ff"));
		CHECK(latest(epochs.bf, ARRAY_SIZE(epochs.bf)));
	} else {
		CHECK(epochs.doorbell > owner);
	}

	/* The next post may make the HCA prefetch the 2 KiB after its WQE. */
	for (size_t ahead = 1; ahead <= 9; ahead++)
		for (size_t at = CHUNK_WORDS; at < WQE_WORDS; at += CHUNK_WORDS)
			CHECK_EQ(memory.sq[(index + ahead) % SEND_WQES][at], UINT32_MAX);
}

static void post_at_random(enum ibv_qp_type type)
{
	struct taken *a = taken_pair(type, 0, MOST_SGES);
	struct mlx4d_bf bf = { .next_half = (uintptr_t)memory.bf, .half_bytes = 256 };
	struct mlx4d_sq *sq = &a->qp->sq;

	CHECK(sq->ring.mask == SEND_WQES - 1 && 1U << sq->ring.log_stride == sizeof(*memory.sq));
	sq->ring.wqes = memcpy(memory.sq, sq->ring.wqes, sizeof(memory.sq));
	sq->next = sq->ring.wqes;
	sq->end = sq->next + sizeof(memory.sq);
	sq->doorbell = &memory.doorbell;
	sq->bf = &bf;
	sq->bf_bytes_when_idle = bf.half_bytes;
	mlx4d_flush_sends(a->qp);

	for (size_t i = 0; i < ROUNDS; i++) {
		struct ibv_send_wr *wr = request(a->end, type == IBV_QPT_UD || random_below(2) ?
							 IBV_WR_SEND : IBV_WR_RDMA_WRITE, 0, 1);
		bool is_inline = random_below(2);
		struct mlx4d_send_wr direct;

		wr->num_sge = 1 + random_below(MOST_SGES);
		deal_pieces(a->end, wr->sg_list, wr->num_sge, MOST_SGES + random_below(170));
		wr->send_flags |= is_inline ? IBV_SEND_INLINE : 0;
		direct = translate(a, wr);
		begin_call();
		CHECK_EQ(mlx4d_post_send(a->qp, &direct), 0);
		note_stores();
		check_send(i % SEND_WQES, is_inline);
		sq->limit++;
	}
}

TEST(order_of_a_send_on_rc)
{
	post_at_random(IBV_QPT_RC);
}

TEST(order_of_a_send_on_ud)
{
	post_at_random(IBV_QPT_UD);
}

TEST(order_of_a_receive)
{
	struct taken *b = take(end_new(SHAPE(.srq = srq_new(RECV_WQES - 1, 1))),
			       (struct mlx4d_qp_attr){});
	struct mlx4d_qp *qp = taken_pair(IBV_QPT_RC, 0, 1)->qp;
	struct mlx4d_srq *srq = b->attr.srq;

	qp->rq.ring.wqes = (void *)memory.rq;
	qp->rq.record = &memory.record;
	srq->ring.wqes = (void *)memory.rq;
	srq->record = &memory.record;
	for (int on_srq = 0; on_srq < 2; on_srq++) {
		const struct ibv_sge sge = buffer_sge(b->end->buffer, on_srq, KIB);

		memory.record = 0;
		begin_call();
		CHECK_EQ(on_srq ? mlx4d_post_srq_recv(srq, 0, &sge, 1, 0) :
				  mlx4d_post_recv(qp, 0, &sge, 1, 0), 0);
		note_stores();
		CHECK(latest(epochs.rq, ARRAY_SIZE(epochs.rq)) == 1 && epochs.record == 2);
		CHECK(!strcmp(barriers, "w"));
	}
}

/* One barrier after the owner bit, one before the consumer index, and no store if empty */
TEST(order_of_a_poll)
{
	struct taken *a = taken_pair(IBV_QPT_RC, 0, 1);
	uint64_t deadline = wait_begin();
	struct mlx4d_wc wc;

	a->attr.send_cq->record = &memory.record;
	memory.record = UINT32_MAX;
	begin_call();
	CHECK_EQ(mlx4d_poll_cq(a->attr.send_cq, 1, &wc), 0);
	CHECK_EQ(memory.record, UINT32_MAX);

	taken_post(a, request(a->end, IBV_WR_RDMA_READ, 0, 0));
	while (!mlx4d_poll_cq(a->attr.send_cq, 1, &wc))
		wait_more(deadline, "a completion");
	note_stores();
	CHECK(!strcmp(barriers, "rr") && epochs.record == 3);
}
