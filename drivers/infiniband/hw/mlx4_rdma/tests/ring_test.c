// SPDX-License-Identifier: GPL-2.0
/* The kernel's data path on plain memory, with the test in the HCA's place. */
#include "store_log.h"
#include "datapath/flush.c"
#include "datapath/poll.c"
#include "datapath/recv.c"
#include "datapath/ring_table.c"
#include "datapath/send.c"
#include "fixture.h"

#define SENT		0x4a
#define RECEIVED	0x01
#define RESIZED		0x16
#define QP_A		0x48
#define QP_B		0x49
#define SEND_WQES	32
#define SEND_STRIDE	256
#define SEND_CAPACITY	23

struct bench {
	struct kunit *test;
	struct mlx4r_dev dev;
	struct mlx4r_cq cq;
	struct mlx4r_qp qps[2];
	struct mlx4r_srq srq;
	__be32 cq_db, arm_db, recv_db, srq_db;
	__be32 doorbells[16] __aligned(8);
	/* The HCA's view of the CQ */
	u8 *ring;
	u32 cqe_cnt, produced;
	/* Calls of the CQ's handler, and its QPs' Last WQE Reached events */
	int handled, last_wqe_events;
};

static struct bench *bench_around(struct ib_device *ibdev)
{
	return container_of(ibdev, struct bench, dev.ibdev);
}

static void count_handled(struct mlx4_cq *mcq)
{
	container_of(mcq, struct bench, cq.mcq)->handled++;
}

void mlx4r_raise_qp_event(struct mlx4r_qp *qp, enum mlx4_event kind)
{
	bench_around(qp->ibqp.device)->last_wqe_events += kind == MLX4_EVENT_TYPE_SRQ_QP_LAST_WQE;
}

static struct mlx4r_buffer buffer_of(struct kunit *test, size_t bytes)
{
	return (struct mlx4r_buffer) {
		.kernel = { .nbufs = 1, .direct.buf = poisoned(test, bytes) },
	};
}

static u8 *cqe_for(struct bench *b, u32 index)
{
	u32 bytes = b->cq.cqe_size;

	return b->ring + index % b->cqe_cnt * bytes + (bytes == 64 ? 32 : 0);
}

/* As the firmware does, marks each CQE as written one wrap earlier. */
static struct mlx4r_buffer give_hca_a_cq_buffer(struct bench *b, u32 cqe_cnt)
{
	struct mlx4r_buffer buffer = buffer_of(b->test, cqe_cnt * b->cq.cqe_size);
	u32 i;

	b->ring = buffer.kernel.direct.buf;
	b->cqe_cnt = cqe_cnt;
	for (i = 0; i < cqe_cnt; i++)
		cqe_for(b, b->produced + i)[31] = (b->produced + i) & cqe_cnt ? 0 : 0x80;
	return buffer;
}

static void hca_writes(struct bench *b, u32 qp, u8 opcode, u16 index)
{
	const u32 words[8] = { qp, [6] = (u32)index << 16,
			       opcode | (b->produced & b->cqe_cnt ? 0x80 : 0) };

	cpu_to_be32_array((void *)cqe_for(b, b->produced++), words, ARRAY_SIZE(words));
}

/* A real ring starts at 0, and so has passed the start of any run that it is in. */
static void init_ring(struct mlx4r_qp *qp, struct mlx4r_ring *ring)
{
	mlx4r_ring_init(qp, ring);
	mlx4r_ring_next_wqe(qp, ring, ring->head & ~ring->run_mask);
}

static void add_qp(struct bench *b, struct mlx4r_qp *qp, u32 number, u32 start)
{
	qp->ibqp.device = &b->dev.ibdev;
	qp->ibqp.send_cq = &b->cq.ibcq;
	qp->ibqp.recv_cq = &b->cq.ibcq;
	qp->mqp.qpn = number;
	qp->params.kind = MLX4R_QP_RC;
	qp->attrs.state = IB_QPS_RTS;
	qp->sq_config = (struct mlx4r_sq_config) { MLX4R_QP_RC, 12, SEND_STRIDE };
	qp->queue.buffer = buffer_of(b->test, SZ_16K);
	qp->queue.db.kernel = &b->recv_db;
	qp->sq = (struct mlx4r_ring) {
		.size = { SEND_WQES, SEND_CAPACITY, 12, 0, 8 },
		.head = start, .tail = start, .wr_ids = poisoned(b->test, SEND_WQES * sizeof(u64)),
	};
	qp->rq = (struct mlx4r_ring) {
		.size = { 8, 8, 1, SZ_8K, 4 },
		.head = start, .tail = start, .wr_ids = poisoned(b->test, 8 * sizeof(u64)),
	};
	spin_lock_init(&qp->sq.lock);
	spin_lock_init(&qp->rq.lock);
	mutex_init(&qp->mutex);
	init_ring(qp, &qp->sq);
	init_ring(qp, &qp->rq);
	mlx4r_flush_init(qp);
	mlx4r_sq_init_wqes(qp);
	mlx4r_add_kernel_qp(&b->dev, qp);
}

static void forget_qps(void *bench)
{
	struct bench *b = bench;

	for (size_t i = 0; i < ARRAY_SIZE(b->qps); i++) {
		mlx4r_remove_kernel_qp(&b->dev, &b->qps[i]);
		mlx4r_flush_stop(&b->qps[i]);
	}
	mlx4r_ring_table_free(&b->cq.rings);
}

/* A CQ of 8 CQEs and two QPs. All their counts begin at @start. */
static struct bench *bench_of(struct kunit *test, u32 cqe_size, u32 start)
{
	struct bench *b = memset(poisoned(test, sizeof(*b)), 0, sizeof(*b));

	b->test = test;
	b->dev.ibdev.dev.init_name = "kunit";
	b->dev.uar_map = (void __force __iomem *)b->doorbells;
	b->dev.qp_event_wq = system_unbound_wq;
	spin_lock_init(&b->dev.flush_lock);
	spin_lock_init(&b->dev.kernel_qps_lock);
	INIT_LIST_HEAD(&b->dev.kernel_qps);

	b->produced = start;
	b->cq.ibcq.device = &b->dev.ibdev;
	b->cq.mcq.cons_index = start;
	b->cq_db = cpu_to_be32(start & 0xffffff);
	b->cq.mcq.set_ci_db = &b->cq_db;
	b->cq.mcq.arm_db = &b->arm_db;
	b->cq.mcq.arm_sn = 1;
	b->cq.doorbell = b->dev.uar_map + 0x20;
	b->cq.mcq.comp = count_handled;
	b->cq.cqe_size = cqe_size;
	b->cq.cqe_offset = mlx4r_cqe_offset(cqe_size);
	b->cq.cqe_cnt = 8;
	b->cq.queue.buffer = give_hca_a_cq_buffer(b, 8);
	spin_lock_init(&b->cq.lock);
	mutex_init(&b->cq.resize_mutex);
	mlx4r_ring_table_init(&b->cq.rings);
	add_qp(b, &b->qps[0], QP_A, start);
	add_qp(b, &b->qps[1], QP_B, start);
	KUNIT_ASSERT_EQ(test, kunit_add_action(test, forget_qps, b), 0);
	return b;
}

static int post_send(struct bench *b, u64 id, int entries)
{
	static struct ib_sge list[12];
	const struct ib_send_wr wr = {
		.wr_id = id, .opcode = IB_WR_SEND, .sg_list = list, .num_sge = entries,
	}, *bad;

	return mlx4r_post_send(&b->qps[0].ibqp, &wr, &bad);
}

static void post_receive(struct bench *b, u32 qp, u64 id)
{
	const struct ib_recv_wr wr = { .wr_id = id }, *bad;

	KUNIT_ASSERT_EQ(b->test, mlx4r_post_recv(&b->qps[qp - QP_A].ibqp, &wr, &bad), 0);
}

static void receive(struct bench *b, u32 qp, u64 id)
{
	post_receive(b, qp, id);
	hca_writes(b, qp, RECEIVED, 0);
}

/* The CQ holds the requests from @first to @last and no more, and the HCA is told. */
static void expect_polled(struct bench *b, u64 first, u64 last)
{
	struct ib_wc wc;

	for (; first <= last; first++) {
		KUNIT_ASSERT_EQ(b->test, mlx4r_poll_cq(&b->cq.ibcq, 1, &wc), 1);
		KUNIT_ASSERT_EQ(b->test, wc.wr_id, first);
	}
	KUNIT_ASSERT_EQ(b->test, mlx4r_poll_cq(&b->cq.ibcq, 1, &wc), 0);
	KUNIT_ASSERT_EQ(b->test, be32_to_cpu(b->cq_db), b->produced & 0xffffff);
}

static void cqes_of_each_size_are_polled_as_the_counts_wrap(struct kunit *test)
{
	u32 bytes, id;

	for (bytes = 32; bytes <= 256; bytes *= 2) {
		struct bench *b = bench_of(test, bytes, U32_MAX - 10);

		for (id = 1; id <= 35; id++) {
			receive(b, QP_A + id % 2, id);
			if (id % 7 == 0)
				expect_polled(b, id - 6, id);
		}
	}
}

static void a_send_completes_the_unsignalled_ones_before_it(struct kunit *test)
{
	struct bench *b = bench_of(test, 32, 0xfff0);
	int id;

	for (id = 0; id < SEND_CAPACITY; id++)
		KUNIT_ASSERT_EQ(test, post_send(b, id, 1), 0);
	KUNIT_EXPECT_EQ(test, post_send(b, id, 1), -ENOMEM);
	EXPECT_WORDS(test, b->doorbells, sizeof(b->doorbells), [5] = 0x4800);

	hca_writes(b, QP_A, SENT, 4);
	expect_polled(b, 20, 20);
	for (id = 0; id <= 20; id++)
		KUNIT_ASSERT_EQ(test, post_send(b, id, 1), 0);
	KUNIT_EXPECT_EQ(test, post_send(b, id, 1), -ENOMEM);
}

static void all_that_the_hca_may_prefetch_is_stamped_and_not_its_own(struct kunit *test)
{
	struct bench *b = bench_of(test, 32, 0);
	const __be32 *ring = b->qps[0].queue.buffer.kernel.direct.buf;
	struct rnd_state random;
	u32 index, at;

	prandom_seed_state(&random, SEED);
	for (index = 0; index < 4 * SEND_WQES; index++) {
		KUNIT_ASSERT_EQ(test, post_send(b, index, draw(&random, 0, 12)), 0);
		KUNIT_ASSERT_EQ(test, be32_to_cpu(ring[index % SEND_WQES * SEND_STRIDE / 4]),
				index / SEND_WQES % 2 ? 0x8000000a : 0x0a);

		for (at = (index + 1) * SEND_STRIDE; at < (index + 2) * SEND_STRIDE + 2048;
		     at += 64) {
			u32 word = be32_to_cpu(ring[at % SZ_8K / 4]);

			if (at % SEND_STRIDE)
				KUNIT_ASSERT_EQ(test, word, 0xffffffff);
			else
				KUNIT_ASSERT_NE(test, word >> 31, at / SZ_8K % 2);
		}
		hca_writes(b, QP_A, SENT, index);
		expect_polled(b, index, index);
	}
}

static void add_srq(struct bench *b, struct mlx4r_qp *qp)
{
	b->srq.size = (struct mlx4r_queue_size) { 4, 3, 1, 0, 5 };
	b->srq.queue.buffer = buffer_of(b->test, 4 * 32);
	b->srq.queue.db.kernel = &b->srq_db;
	b->srq.wr_ids = poisoned(b->test, 4 * sizeof(u64));
	b->srq.free_wqes = poisoned(b->test, 4 * sizeof(u16));
	spin_lock_init(&b->srq.lock);
	spin_lock_init(&b->srq.free_lock);
	mlx4r_srq_init_wqes(&b->srq);
	qp->ibqp.srq = &b->srq.ibsrq;
}

/* Returns how many receives it took, whose ids count from 0. */
static int fill_srq(struct bench *b)
{
	struct ib_recv_wr wr = {};
	const struct ib_recv_wr *bad;

	while (wr.wr_id < 10 && !mlx4r_post_srq_recv(&b->srq.ibsrq, &wr, &bad))
		wr.wr_id++;
	return wr.wr_id;
}

static void a_cqe_for_nothing_that_was_posted_is_survived(struct kunit *test)
{
	struct bench *b = bench_of(test, 64, 0);

	add_srq(b, &b->qps[1]);
	KUNIT_ASSERT_EQ(test, fill_srq(b), 3);
	KUNIT_ASSERT_EQ(test, post_send(b, 7, 1), 0);
	hca_writes(b, 0x999, SENT, 0);
	hca_writes(b, QP_A, SENT, 1);
	hca_writes(b, QP_A, SENT, 0xffff);
	hca_writes(b, QP_A, RECEIVED, 0);
	hca_writes(b, QP_B, RECEIVED, 4);
	hca_writes(b, 0, RESIZED, 0);
	hca_writes(b, QP_A, SENT, 0);
	expect_polled(b, 7, 7);
	KUNIT_EXPECT_EQ(test, fill_srq(b), 0);
}

static void move_qp(struct bench *b, struct mlx4r_qp *qp, struct mlx4r_cq *cq)
{
	mlx4r_remove_kernel_qp(&b->dev, qp);
	qp->ibqp.send_cq = &cq->ibcq;
	qp->ibqp.recv_cq = &cq->ibcq;
	mlx4r_add_kernel_qp(&b->dev, qp);
}

/* Another CQ's QP may be freed at any time, and its memory then holds anything. */
static void a_cqe_for_another_cqs_qp_never_reads_that_qp(struct kunit *test)
{
	struct bench *b = bench_of(test, 64, 0);
	struct mlx4r_cq *other_cq = poisoned(test, sizeof(*other_cq));
	struct mlx4r_qp *freed = &b->qps[1];
	struct ib_wc wc[2];

	spin_lock_init(&other_cq->lock);
	mlx4r_ring_table_init(&other_cq->rings);
	move_qp(b, freed, other_cq);
	freed->ibqp.send_cq = &b->cq.ibcq;
	freed->sq.head = 1;

	KUNIT_EXPECT_EQ(test, post_send(b, 7, 1), 0);
	hca_writes(b, QP_B, SENT, 0);
	hca_writes(b, QP_A, SENT, 0);
	KUNIT_EXPECT_EQ(test, mlx4r_poll_cq(&b->cq.ibcq, ARRAY_SIZE(wc), wc), 1);
	KUNIT_EXPECT_EQ(test, wc[0].wr_id, 7);
	KUNIT_EXPECT_EQ(test, freed->sq.tail, 0);
	freed->ibqp.send_cq = &other_cq->ibcq;
	move_qp(b, freed, &b->cq);
}

static void a_cq_finds_each_of_many_qps_as_they_come_and_go(struct kunit *test)
{
	struct bench *b = bench_of(test, 32, 0);
	struct mlx4r_qp *qps[100];
	u32 i, gone;

	for (i = 0; i < ARRAY_SIZE(qps); i++) {
		qps[i] = memset(poisoned(test, sizeof(*qps[i])), 0, sizeof(*qps[i]));
		qps[i]->ibqp.send_cq = &b->cq.ibcq;
		qps[i]->ibqp.recv_cq = &b->cq.ibcq;
		qps[i]->mqp.qpn = 0x100 + 0x40 * i;
		mlx4r_add_kernel_qp(&b->dev, qps[i]);
	}
	KUNIT_EXPECT_EQ(test, table_bits(&b->cq.rings), 8);

	for (gone = 0; gone < ARRAY_SIZE(qps); gone++) {
		mlx4r_remove_kernel_qp(&b->dev, qps[gone]);
		for (i = 0; i < ARRAY_SIZE(qps); i++) {
			u32 sends = mlx4r_ring_key(qps[i]->mqp.qpn, true);
			u32 receives = mlx4r_ring_key(qps[i]->mqp.qpn, false);

			KUNIT_EXPECT_PTR_EQ(test, mlx4r_find_ring(&b->cq, sends),
					    i > gone ? &qps[i]->sq : NULL);
			KUNIT_EXPECT_PTR_EQ(test, mlx4r_find_ring(&b->cq, receives),
					    i > gone ? &qps[i]->rq : NULL);
		}
	}
}

/* The second ring begins anywhere in a page, and the pages are not side by side. */
static void runs_find_each_wqe_of_a_ring_in_any_place(struct kunit *test)
{
	struct mlx4r_qp *qp = memset(poisoned(test, sizeof(*qp)), 0, sizeof(*qp));
	struct mlx4_buf_list pages[4];
	u32 head, offset, count;

	for (size_t i = 0; i < ARRAY_SIZE(pages); i++)
		pages[i].buf = poisoned(test, 2 * PAGE_SIZE);
	qp->queue.buffer.kernel = (struct mlx4_buf) { .nbufs = 4, .page_list = pages };

	for (offset = 64; offset <= 2 * PAGE_SIZE; offset *= 2) {
		for (count = 1; count <= 2 * PAGE_SIZE / 64; count *= 2) {
			qp->rq.size = (struct mlx4r_queue_size) { count, count, 4, offset, 6 };
			mlx4r_ring_init(qp, &qp->rq);
			for (head = 0; head < 2 * count; head++) {
				u32 at = offset + head % count * 64;

				KUNIT_ASSERT_PTR_EQ(test, mlx4r_ring_next_wqe(qp, &qp->rq, head),
						    pages[at / PAGE_SIZE].buf + at % PAGE_SIZE);
			}
		}
	}
}

static void an_srq_links_each_wqe_to_the_next_that_it_posts(struct kunit *test)
{
	static const u8 freed[] = { 1, 0, 2, 1, 3, 0 }, posted[] = { 3, 1, 0, 2, 1, 3 };
	struct bench *b = bench_of(test, 32, 0);
	const u8 *wqes;

	add_srq(b, &b->qps[0]);
	wqes = b->srq.queue.buffer.kernel.direct.buf;
	KUNIT_ASSERT_EQ(test, fill_srq(b), 3);
	for (size_t i = 0; i < ARRAY_SIZE(freed); i++) {
		struct ib_wc wc;

		hca_writes(b, QP_A, RECEIVED, freed[i]);
		KUNIT_ASSERT_EQ(test, mlx4r_poll_cq(&b->cq.ibcq, 1, &wc), 1);
		KUNIT_ASSERT_EQ(test, fill_srq(b), 1);
		KUNIT_EXPECT_EQ(test, wqes[posted[i] * 32 + 3], freed[i]);
	}
}

static void an_empty_poll_leaves_the_doorbell_record_alone(struct kunit *test)
{
	struct bench *b = bench_of(test, 64, 5);
	struct ib_wc wc;

	b->cq_db = cpu_to_be32(POISON_WORD);
	KUNIT_EXPECT_EQ(test, mlx4r_poll_cq(&b->cq.ibcq, 1, &wc), 0);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(b->cq_db), POISON_WORD);
}

static void arming_writes_the_record_and_the_doorbell(struct kunit *test)
{
	struct bench *b = bench_of(test, 64, 0xab123456);

	b->cq.mcq.cqn = 0x789;
	b->cq.mcq.arm_sn = 7;
	KUNIT_EXPECT_EQ(test, mlx4r_req_notify_cq(&b->cq.ibcq, IB_CQ_SOLICITED), 0);
	EXPECT_WORDS(test, &b->arm_db, 4, 0x31123456);
	EXPECT_WORDS(test, b->doorbells, sizeof(b->doorbells), [8] = 0x31000789, 0x123456);
	KUNIT_EXPECT_EQ(test, mlx4r_req_notify_cq(&b->cq.ibcq, IB_CQ_NEXT_COMP), 0);
	EXPECT_WORDS(test, b->doorbells, sizeof(b->doorbells), [8] = 0x32000789, 0x123456);
}

/* Bit N stands for cache line N of the first QP, the SRQ and its WQEs, in this order. */
struct lines {
	const void *parts[3];
	size_t bytes[3];
	u8 copy[3][SZ_2K];
};

/* Returns the lines that have changed since the last call. */
static u64 changed_lines(struct lines *lines)
{
	u64 changed = 0, bit = 1;

	for (size_t i = 0; i < ARRAY_SIZE(lines->parts); i++) {
		for (size_t at = 0; at < lines->bytes[i]; at += SMP_CACHE_BYTES, bit <<= 1)
			if (memcmp(lines->copy[i] + at, lines->parts[i] + at, SMP_CACHE_BYTES))
				changed |= bit;
		memcpy(lines->copy[i], lines->parts[i], lines->bytes[i]);
	}
	return changed;
}

#define LINE_OF(type, member)	(offsetof(struct type, member) / SMP_CACHE_BYTES)

static void posters_and_pollers_write_no_common_cache_line(struct kunit *test)
{
	struct lines *lines = poisoned(test, sizeof(*lines));
	struct bench *b = bench_of(test, 32, 0);
	struct mlx4r_qp *qp = &b->qps[0];
	struct ib_wc wc[3];
	u64 posted, polled;
	int polled_lines;

	add_srq(b, &b->qps[1]);
	lines->parts[0] = qp;
	lines->bytes[0] = sizeof(*qp);
	lines->parts[1] = &b->srq;
	lines->bytes[1] = sizeof(b->srq);
	lines->parts[2] = b->srq.queue.buffer.kernel.direct.buf;
	lines->bytes[2] = 4 * 32;
	KUNIT_ASSERT_LE(test, sizeof(*qp), sizeof(lines->copy[0]));

	changed_lines(lines);
	KUNIT_ASSERT_EQ(test, post_send(b, 1, 12), 0);
	receive(b, QP_A, 2);
	KUNIT_ASSERT_EQ(test, fill_srq(b), 3);
	posted = changed_lines(lines);

	hca_writes(b, QP_A, SENT, 0);
	hca_writes(b, QP_B, RECEIVED, 1);
	KUNIT_ASSERT_EQ(test, mlx4r_poll_cq(&b->cq.ibcq, ARRAY_SIZE(wc), wc), 3);
	polled = changed_lines(lines);

	/* The three tails, and with lockdep the debugging fields of a lock */
	polled_lines = hweight64(polled);
	KUNIT_EXPECT_GE(test, polled_lines, 3);
	KUNIT_EXPECT_EQ(test, posted & polled, 0);
	/* A lock that has been released looks unchanged. */
	KUNIT_EXPECT_NE(test, LINE_OF(mlx4r_qp, sq.lock), LINE_OF(mlx4r_qp, sq.tail));
	KUNIT_EXPECT_NE(test, LINE_OF(mlx4r_qp, rq.lock), LINE_OF(mlx4r_qp, sq.tail));
	KUNIT_EXPECT_NE(test, LINE_OF(mlx4r_srq, lock), LINE_OF(mlx4r_srq, free_lock));
}

static void a_purge_keeps_the_other_cqes_in_order(struct kunit *test)
{
	u32 pattern, kept, i;

	/* Each choice of six CQEs, at each place in two laps and at each size. */
	for (pattern = 0; pattern < 64; pattern++) {
		struct bench *b = bench_of(test, 32 << pattern % 4, U32_MAX - pattern / 4);

		for (i = 0, kept = 0; i < 6; i++)
			if (pattern & BIT(i))
				receive(b, QP_B, 99);
			else
				receive(b, QP_A, ++kept);
		mlx4r_cq_purge(&b->cq, &b->qps[1]);
		receive(b, QP_A, ++kept);
		expect_polled(b, 1, kept);
	}
}

static void a_purge_gives_receives_back_to_the_srq(struct kunit *test)
{
	struct bench *b = bench_of(test, 32, 0);

	add_srq(b, &b->qps[0]);
	KUNIT_ASSERT_EQ(test, fill_srq(b), 3);
	hca_writes(b, QP_A, RECEIVED, 2);
	hca_writes(b, QP_A, SENT, 1);
	hca_writes(b, QP_A, RECEIVED, 0);
	mlx4r_cq_purge(&b->cq, &b->qps[0]);
	expect_polled(b, 1, 0);
	KUNIT_EXPECT_EQ(test, fill_srq(b), 2);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(b->srq_db), 5);
}

/* Two CQEs come before the resize CQE, and one after it. */
static void resize(struct bench *b, u32 cqe_cnt, bool poller_is_first)
{
	struct mlx4r_buffer other;

	receive(b, QP_A, 1);
	receive(b, QP_B, 2);
	KUNIT_ASSERT_EQ(b->test, mlx4r_cq_outstanding(&b->cq), 2);
	hca_writes(b, 0, RESIZED, 0);
	other = give_hca_a_cq_buffer(b, cqe_cnt);
	b->cq.resize_buffer = &other;
	b->cq.resize_cqe_cnt = cqe_cnt;
	b->cq.resizing = true;
	receive(b, QP_A, 3);

	if (!poller_is_first)
		mlx4r_cq_finish_resize(&b->cq);
	expect_polled(b, 1, 3);
	KUNIT_ASSERT_EQ(b->test, b->cq.ibcq.cqe, cqe_cnt - 1);
	KUNIT_ASSERT_PTR_NE(b->test, other.kernel.direct.buf, (void *)b->ring);
}

static void a_resize_loses_nothing_wherever_the_ring_stands(struct kunit *test)
{
	u32 start;

	for (start = 0; start < 32; start++) {
		struct bench *b = bench_of(test, 32 << start % 4, start - 16);

		resize(b, 16, false);
		resize(b, 4, false);
		resize(b, 8, true);
		resize(b, 4, true);
	}
}

static void let_flushes_run(struct bench *b)
{
	flush_work(&b->qps[0].flush_work);
	flush_work(&b->qps[1].flush_work);
}

static void fatal_error(struct bench *b)
{
	mlx4r_flush_all_qps(&b->dev);
	let_flushes_run(b);
}

static void a_flush_follows_what_the_hca_completed(struct kunit *test)
{
	struct bench *b = bench_of(test, 32, U32_MAX - 2);
	struct ib_wc wc[4];
	int id;

	for (id = 0; id < 6; id++)
		KUNIT_ASSERT_EQ(test, post_send(b, id, 1), 0);
	hca_writes(b, QP_A, SENT, (u16)(U32_MAX - 1));
	fatal_error(b);

	KUNIT_ASSERT_EQ(test, mlx4r_poll_cq(&b->cq.ibcq, 3, wc), 3);
	for (id = 1; id <= 3; id++) {
		KUNIT_EXPECT_EQ(test, wc[id - 1].wr_id, id);
		KUNIT_EXPECT_EQ(test, wc[id - 1].status,
				id == 1 ? IB_WC_SUCCESS : IB_WC_WR_FLUSH_ERR);
		KUNIT_EXPECT_PTR_EQ(test, wc[id - 1].qp, &b->qps[0].ibqp);
	}
	expect_polled(b, 4, 5);
}

static void wrs_posted_after_a_fatal_error_are_flushed_too(struct kunit *test)
{
	struct bench *b = bench_of(test, 32, 0);
	int id;

	fatal_error(b);
	for (id = 0; id < 2 * SEND_WQES; id++) {
		if (id % 3)
			KUNIT_ASSERT_EQ(test, post_send(b, id, 1), 0);
		else
			post_receive(b, QP_B, id);
		let_flushes_run(b);
		expect_polled(b, id, id);
	}
}

static void a_flush_calls_the_handler_once_per_arming(struct kunit *test)
{
	const int flags = IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS;
	struct bench *b = bench_of(test, 32, 0);
	int round;

	post_receive(b, QP_A, 0);
	fatal_error(b);
	KUNIT_EXPECT_EQ(test, b->handled, 0);
	expect_polled(b, 0, 0);

	for (round = 1; round <= 5; round++) {
		KUNIT_EXPECT_EQ(test, mlx4r_req_notify_cq(&b->cq.ibcq, flags), 0);
		post_receive(b, QP_A, 1);
		let_flushes_run(b);
		post_receive(b, QP_A, 2);
		let_flushes_run(b);
		KUNIT_EXPECT_EQ(test, b->handled, round);
		KUNIT_EXPECT_EQ(test, mlx4r_req_notify_cq(&b->cq.ibcq, flags), 1);
		expect_polled(b, 1, 2);
	}
}

static void a_qp_that_is_reset_or_destroyed_flushes_nothing(struct kunit *test)
{
	struct bench *b = bench_of(test, 32, 5);

	KUNIT_ASSERT_EQ(test, post_send(b, 1, 1), 0);
	post_receive(b, QP_A, 2);
	post_receive(b, QP_B, 3);
	fatal_error(b);
	mlx4r_cq_purge(&b->cq, &b->qps[0]);
	mlx4r_flush_stop(&b->qps[1]);
	expect_polled(b, 1, 0);
}

static void a_fatal_error_flushes_no_wr_of_an_srq(struct kunit *test)
{
	struct bench *b = bench_of(test, 32, 0);

	add_srq(b, &b->qps[0]);
	KUNIT_ASSERT_EQ(test, fill_srq(b), 3);
	fatal_error(b);
	KUNIT_EXPECT_EQ(test, b->last_wqe_events, 1);
	expect_polled(b, 1, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(cqes_of_each_size_are_polled_as_the_counts_wrap),
	KUNIT_CASE(a_send_completes_the_unsignalled_ones_before_it),
	KUNIT_CASE(all_that_the_hca_may_prefetch_is_stamped_and_not_its_own),
	KUNIT_CASE(a_cqe_for_nothing_that_was_posted_is_survived),
	KUNIT_CASE(a_cqe_for_another_cqs_qp_never_reads_that_qp),
	KUNIT_CASE(a_cq_finds_each_of_many_qps_as_they_come_and_go),
	KUNIT_CASE(runs_find_each_wqe_of_a_ring_in_any_place),
	KUNIT_CASE(an_srq_links_each_wqe_to_the_next_that_it_posts),
	KUNIT_CASE(an_empty_poll_leaves_the_doorbell_record_alone),
	KUNIT_CASE(arming_writes_the_record_and_the_doorbell),
	KUNIT_CASE(posters_and_pollers_write_no_common_cache_line),
	KUNIT_CASE(a_purge_keeps_the_other_cqes_in_order),
	KUNIT_CASE(a_purge_gives_receives_back_to_the_srq),
	KUNIT_CASE(a_resize_loses_nothing_wherever_the_ring_stands),
	KUNIT_CASE(a_flush_follows_what_the_hca_completed),
	KUNIT_CASE(wrs_posted_after_a_fatal_error_are_flushed_too),
	KUNIT_CASE(a_flush_calls_the_handler_once_per_arming),
	KUNIT_CASE(a_qp_that_is_reset_or_destroyed_flushes_nothing),
	KUNIT_CASE(a_fatal_error_flushes_no_wr_of_an_srq),
	{}
};

static struct kunit_suite suite = { .name = "mlx4_rdma_ring", .test_cases = cases };
kunit_test_suite(suite);
