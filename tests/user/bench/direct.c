// SPDX-License-Identifier: GPL-2.0
/* A program's data path through the provider and through mlx4-direct, and the floor under both. */
#include <mlx4_direct.h>

#include "measure.h"

#define BATCH		16
#define ROUNDS		21
#define MESSAGE_BYTES	32

/* Each call finds its arguments in memory, as in a program that keeps them with its connection. */
static struct {
	struct end *end;
	struct ibv_qp *qp;
	struct ibv_cq *send_cq, *recv_cq;
	struct mlx4d_qp *direct_qp;
	struct mlx4d_cq *direct_send_cq, *direct_recv_cq;
	struct ibv_sge sge;
	struct ibv_send_wr send;
	struct ibv_recv_wr receive;
	struct ibv_wc wc;
	struct mlx4d_wc direct_wc;
} the;

/* The provider's requests are ready-made, which leaves their cost out of its figures. */
static int provider_write(void)
{
	struct ibv_send_wr *bad;

	return ibv_post_send(the.qp, &the.send, &bad);
}

static int provider_receive(void)
{
	struct ibv_recv_wr *bad;

	return ibv_post_recv(the.qp, &the.receive, &bad);
}

static int provider_poll_send(void)
{
	return ibv_poll_cq(the.send_cq, 1, &the.wc) ? the.wc.status : EAGAIN;
}

static int provider_poll_receive(void)
{
	return ibv_poll_cq(the.recv_cq, 1, &the.wc) ? the.wc.status : EAGAIN;
}

static MLX4D_INLINE int post_write(const struct ibv_sge *sge, unsigned int flags)
{
	const struct mlx4d_send_wr wr = {
		.wr_id = the.send.wr_id, .opcode = MLX4D_RDMA_WRITE,
		.flags = MLX4D_SIGNALED | flags, .sg_list = sge, .num_sge = 1,
		.remote_addr = the.send.wr.rdma.remote_addr, .rkey = the.send.wr.rdma.rkey,
	};

	return mlx4d_post_send(the.direct_qp, &wr);
}

static int direct_write(void)
{
	return post_write(&the.sge, 0);
}

static int direct_write_inline(void)
{
	return post_write(&(const struct ibv_sge){ the.sge.addr, MESSAGE_BYTES, 0 },
			  MLX4D_INLINE_DATA);
}

static int direct_write_any_length(void)
{
	return post_write(&the.sge, MLX4D_INLINE_DATA);
}

static int direct_receive(void)
{
	return mlx4d_post_recv(the.direct_qp, the.receive.wr_id, &the.sge, 1, 0);
}

static int direct_poll_send(void)
{
	return mlx4d_poll_cq(the.direct_send_cq, 1, &the.direct_wc) ?
	       mlx4d_wc_status(&the.direct_wc) : EAGAIN;
}

static int direct_poll_receive(void)
{
	if (!mlx4d_poll_cq(the.direct_recv_cq, 1, &the.direct_wc))
		return EAGAIN;

	the.wc.byte_len = mlx4d_wc_byte_len(&the.direct_wc);
	return mlx4d_wc_status(&the.direct_wc);
}

static int do_nothing(void)
{
	return 0;
}

/* The instructions of BATCH calls, which must each return @expected */
static __attribute__((__noipa__)) double count_batch(int (*call)(void), int expected)
{
	uint64_t start = thread_nanoseconds(), end;
	int unexpected = 0;

	for (int i = 0; i < BATCH; i++)
		unexpected |= call() ^ expected;
	end = thread_nanoseconds();
	CHECK_EQ(unexpected, 0);
	return end - start;
}

static double count_call(int (*call)(void), int expected)
{
	return (count_batch(call, expected) - count_batch(do_nothing, 0)) / BATCH;
}

struct subject {
	int (*write)(void);
	int (*write_inline)(void);
	int (*write_any_length)(void);
	int (*receive)(void);
	int (*poll_send)(void);
	int (*poll_receive)(void);
};

enum { WRITE, INLINE, ANY_LENGTH, RECEIVE, POLL_SEND, POLL_RECEIVE, POLL_EMPTY, WORKS };

static const char *const works[WORKS] = {
	"post an RDMA write", "post 32 bytes inline, by BlueFlame",
	"the same, of a length given at run time", "post a receive", "poll a send",
	"poll a receive", "poll an empty CQ",
};

/* The model takes a firmware command only after the doorbells before it. */
static void await_completions(void)
{
	query(the.end);
	query(the.end);
}

static double count_writes(const struct subject *subject, int (*write)(void), unsigned int flags,
			   double *poll)
{
	double post;

	the.send.send_flags = IBV_SEND_SIGNALED | flags;
	post = count_call(write, 0);
	await_completions();
	*poll = count_call(subject->poll_send, 0);
	return post;
}

static void measure_subject(const struct subject *subject)
{
	double samples[WORKS][ROUNDS], unused;
	struct end *peer = the.end->peer;

	for (int round = 0; round < ROUNDS; round++) {
		samples[WRITE][round] = count_writes(subject, subject->write, 0,
						     &samples[POLL_SEND][round]);
		samples[RECEIVE][round] = count_call(subject->receive, 0);
		for (int i = 0; i < BATCH; i++)
			post_and_wait(peer, request(peer, IBV_WR_SEND, 0, MESSAGE_BYTES));
		await_completions();
		samples[POLL_RECEIVE][round] = count_call(subject->poll_receive, 0);
		samples[POLL_EMPTY][round] = count_call(subject->poll_send, EAGAIN);
	}
	/* In rounds of their own, so that the rows above do not pay for stamping these WQEs */
	for (int round = 0; round < ROUNDS; round++) {
		samples[INLINE][round] = count_writes(subject, subject->write_inline,
						      IBV_SEND_INLINE, &unused);
		samples[ANY_LENGTH][round] = count_writes(subject, subject->write_any_length,
							  IBV_SEND_INLINE, &unused);
	}
	expect_copy(peer->buffer, the.end->buffer, 0, MESSAGE_BYTES);
	for (int work = 0; work < WORKS; work++)
		figure(works[work], "instructions", median(samples[work], ROUNDS));
}

static void connect_end(void)
{
	the.end = pair_connected(SHAPE(.cap.max_inline_data = MESSAGE_BYTES));
	the.qp = the.end->qp;
	the.send_cq = the.end->send_cq;
	the.recv_cq = the.end->recv_cq;
	the.sge = buffer_sge(the.end->buffer, 0, MESSAGE_BYTES);
	the.send = *request(the.end, IBV_WR_RDMA_WRITE, 0, MESSAGE_BYTES);
	the.receive = (struct ibv_recv_wr){ .sg_list = &the.sge, .num_sge = 1 };
}

LONG_TEST(direct_1_provider)
{
	name_subject("provider");
	connect_end();
	measure_subject(&(const struct subject){
		provider_write, provider_write, provider_write, provider_receive,
		provider_poll_send, provider_poll_receive,
	});
}

LONG_TEST(direct_2_library)
{
	struct mlx4d_qp_attr attr;

	name_subject("mlx4-direct");
	connect_end();
	attr = (struct mlx4d_qp_attr){
		.send_cq = mlx4d_take_cq(the.send_cq), .recv_cq = mlx4d_take_cq(the.recv_cq),
		.bf = mlx4d_alloc_bf(dev.context),
	};
	the.direct_send_cq = attr.send_cq;
	the.direct_recv_cq = attr.recv_cq;
	the.direct_qp = mlx4d_take_qp(the.qp, &attr);
	CHECK(the.direct_qp && attr.bf);
	measure_subject(&(const struct subject){
		direct_write, direct_write_inline, direct_write_any_length, direct_receive,
		direct_poll_send, direct_poll_receive,
	});
}

/* The floor: stores of up to 8 bytes to scratch memory, with each value and address at hand */
static volatile uint64_t scratch[32];

static MLX4D_INLINE void store(size_t count)
{
#pragma GCC unroll 32
	for (size_t i = 0; i < count; i++)
		scratch[i] = 0;
}

/* The control segment is three stores, since its first word comes last. */
enum { CTRL = 3, RADDR = 2, DATA_SEG = 2, INLINE_SEGS = 5, TWO_CHUNKS = 16, DOORBELL = 1 };

static int floor_write(void)
{
	store(CTRL + RADDR + DATA_SEG + DOORBELL);
	return 0;
}

static int floor_write_inline(void)
{
	store(CTRL + RADDR + INLINE_SEGS);
	mlx4d_wc_fence();
	store(TWO_CHUNKS);
	mlx4d_wc_fence();
	return 0;
}

static int floor_receive(void)
{
	store(DATA_SEG + DOORBELL);
	return 0;
}

static void measure_floor(int work, int (*call)(void))
{
	double samples[ROUNDS];

	for (int round = 0; round < ROUNDS; round++)
		samples[round] = count_call(call, 0);
	figure(works[work], "instructions", median(samples, ROUNDS));
}

LONG_TEST(direct_3_floor)
{
	name_subject("floor");
	measure_floor(WRITE, floor_write);
	measure_floor(INLINE, floor_write_inline);
	measure_floor(RECEIVE, floor_receive);
}
