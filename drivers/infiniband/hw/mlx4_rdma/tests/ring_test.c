// SPDX-License-Identifier: GPL-2.0
/* The kernel's data path on plain memory, with the test in the card's place. */
#include "datapath/flush.c"
#include "datapath/poll.c"
#include "datapath/recv.c"
#include "datapath/send.c"
#include "fixture.h"

#define SENT		0x4a
#define RECEIVED	0x01
#define RESIZED		0x16
#define QP_A		0x48
#define QP_B		0x49
#define SEND_SLOTS	32
#define SEND_STRIDE	256
#define SEND_CAPACITY	23

struct bench {
	struct kunit *test;
	struct mlx4r_dev dev;
	struct mlx4r_cq cq;
	struct mlx4r_qp qps[2];
	struct mlx4r_srq srq;
	__be32 cq_record, arm_record, recv_record, srq_record;
	__be32 doorbells[16];
	/* The card's view of the CQ */
	u8 *ring;
	u32 slots, produced;
	/* Calls of the CQ's handler, and events that say that a QP has left its SRQ */
	int handled, left_srq;
};

static struct bench *bench_around(struct ib_device *ibdev)
{
	return container_of(ibdev, struct bench, dev.ibdev);
}

static void count_handled(struct mlx4_cq *core_cq)
{
	container_of(core_cq, struct bench, cq.core)->handled++;
}

void mlx4r_qp_raise(struct mlx4r_qp *qp, enum mlx4_event type)
{
	bench_around(qp->ibqp.device)->left_srq += type == MLX4_EVENT_TYPE_SRQ_QP_LAST_WQE;
}

static struct mlx4r_buffer buffer_of(struct kunit *test, size_t bytes)
{
	return (struct mlx4r_buffer) {
		.kernel = { .nbufs = 1, .direct.buf = poisoned(test, bytes) },
	};
}

static u8 *slot_for(struct bench *b, u32 index)
{
	u32 bytes = b->cq.slot_bytes;

	return b->ring + index % b->slots * bytes + (bytes == 64 ? 32 : 0);
}

/* As the firmware does, marks each slot as written a lap ago. */
static struct mlx4r_buffer give_card_a_ring(struct bench *b, u32 slots)
{
	struct mlx4r_buffer buffer = buffer_of(b->test, slots * b->cq.slot_bytes);
	u32 i;

	b->ring = buffer.kernel.direct.buf;
	b->slots = slots;
	for (i = 0; i < slots; i++)
		slot_for(b, b->produced + i)[31] = (b->produced + i) & slots ? 0 : 0x80;
	return buffer;
}

static void card_writes(struct bench *b, u32 qp, u8 opcode, u16 index)
{
	const u32 words[8] = { qp, [6] = (u32)index << 16,
			       opcode | (b->produced & b->slots ? 0x80 : 0) };

	cpu_to_be32_array((void *)slot_for(b, b->produced++), words, ARRAY_SIZE(words));
}

static void add_qp(struct bench *b, struct mlx4r_qp *qp, u32 number, u32 start)
{
	qp->ibqp.device = &b->dev.ibdev;
	qp->ibqp.send_cq = &b->cq.ibcq;
	qp->ibqp.recv_cq = &b->cq.ibcq;
	qp->core.qpn = number;
	qp->traits.type = IB_QPT_RC;
	qp->settings.state = IB_QPS_RTS;
	qp->rules = (struct mlx4r_send_rules) { IB_QPT_RC, 12, SEND_STRIDE };
	qp->queue.buffer = buffer_of(b->test, SZ_16K);
	qp->queue.record.kernel.db = &b->recv_record;
	qp->send = (struct mlx4r_ring) {
		.shape = { SEND_SLOTS, SEND_CAPACITY, 12, 0, 8 },
		.head = start, .tail = start, .wr_ids = poisoned(b->test, SEND_SLOTS * sizeof(u64)),
	};
	qp->recv = (struct mlx4r_ring) {
		.shape = { 8, 8, 1, SZ_8K, 4 },
		.head = start, .tail = start, .wr_ids = poisoned(b->test, 8 * sizeof(u64)),
	};
	spin_lock_init(&qp->send.lock);
	spin_lock_init(&qp->recv.lock);
	mutex_init(&qp->mutex);
	mlx4r_flush_init(qp);
	mlx4r_send_ring_clear(qp);
	KUNIT_ASSERT_EQ(b->test, mlx4r_poll_add_qp(&b->dev, qp), 0);
}

static void forget_qps(void *bench)
{
	struct bench *b = bench;

	for (size_t i = 0; i < ARRAY_SIZE(b->qps); i++) {
		mlx4r_poll_remove_qp(&b->dev, &b->qps[i]);
		mlx4r_flush_stop(&b->qps[i]);
	}
}

/* A CQ of 8 slots and two QPs. All their counts begin at @start. */
static struct bench *bench_of(struct kunit *test, u32 slot_bytes, u32 start)
{
	struct bench *b = memset(poisoned(test, sizeof(*b)), 0, sizeof(*b));

	b->test = test;
	b->dev.ibdev.dev.init_name = "kunit";
	b->dev.doorbells = (void __force __iomem *)b->doorbells;
	b->dev.qp_events = system_unbound_wq;
	spin_lock_init(&b->dev.flush_lock);
	xa_init_flags(&b->dev.polled_qps, XA_FLAGS_LOCK_IRQ);
	KUNIT_ASSERT_EQ(test, kunit_add_action(test, forget_qps, b), 0);

	b->produced = start;
	b->cq.ibcq.device = &b->dev.ibdev;
	b->cq.core.cons_index = start;
	b->cq.core.set_ci_db = &b->cq_record;
	b->cq.core.arm_db = &b->arm_record;
	b->cq.core.arm_sn = 1;
	b->cq.core.comp = count_handled;
	b->cq.slot_bytes = slot_bytes;
	b->cq.slots = 8;
	b->cq.queue.buffer = give_card_a_ring(b, 8);
	spin_lock_init(&b->cq.lock);
	mutex_init(&b->cq.resize_mutex);
	add_qp(b, &b->qps[0], QP_A, start);
	add_qp(b, &b->qps[1], QP_B, start);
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
	card_writes(b, qp, RECEIVED, 0);
}

/* The CQ holds the requests from @first to @last and no more, and the card is told. */
static void expect_polled(struct bench *b, u64 first, u64 last)
{
	struct ib_wc wc;

	for (; first <= last; first++) {
		KUNIT_ASSERT_EQ(b->test, mlx4r_poll_cq(&b->cq.ibcq, 1, &wc), 1);
		KUNIT_ASSERT_EQ(b->test, wc.wr_id, first);
	}
	KUNIT_ASSERT_EQ(b->test, mlx4r_poll_cq(&b->cq.ibcq, 1, &wc), 0);
	KUNIT_ASSERT_EQ(b->test, be32_to_cpu(b->cq_record), b->produced & 0xffffff);
}

static void entries_of_each_size_are_polled_as_the_counts_wrap(struct kunit *test)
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

	card_writes(b, QP_A, SENT, 4);
	expect_polled(b, 20, 20);
	for (id = 0; id <= 20; id++)
		KUNIT_ASSERT_EQ(test, post_send(b, id, 1), 0);
	KUNIT_EXPECT_EQ(test, post_send(b, id, 1), -ENOMEM);
}

static void all_that_the_card_may_prefetch_is_stamped_and_not_its_own(struct kunit *test)
{
	struct bench *b = bench_of(test, 32, 0);
	const __be32 *ring = b->qps[0].queue.buffer.kernel.direct.buf;
	struct rnd_state random;
	u32 index, at;

	prandom_seed_state(&random, SEED);
	for (index = 0; index < 4 * SEND_SLOTS; index++) {
		KUNIT_ASSERT_EQ(test, post_send(b, index, draw(&random, 0, 12)), 0);
		KUNIT_ASSERT_EQ(test, be32_to_cpu(ring[index % SEND_SLOTS * SEND_STRIDE / 4]),
				index / SEND_SLOTS % 2 ? 0x8000000a : 0x0a);

		for (at = (index + 1) * SEND_STRIDE; at < (index + 2) * SEND_STRIDE + 2048;
		     at += 64) {
			u32 word = be32_to_cpu(ring[at % SZ_8K / 4]);

			if (at % SEND_STRIDE)
				KUNIT_ASSERT_EQ(test, word, 0xffffffff);
			else
				KUNIT_ASSERT_NE(test, word >> 31, at / SZ_8K % 2);
		}
		card_writes(b, QP_A, SENT, index);
		expect_polled(b, index, index);
	}
}

static void add_srq(struct bench *b, struct mlx4r_qp *qp)
{
	b->srq.shape = (struct mlx4r_ring_shape) { 4, 3, 1, 0, 5 };
	b->srq.queue.buffer = buffer_of(b->test, 4 * 32);
	b->srq.queue.record.kernel.db = &b->srq_record;
	b->srq.wr_ids = poisoned(b->test, 4 * sizeof(u64));
	spin_lock_init(&b->srq.lock);
	mlx4r_srq_link_all(&b->srq);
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

static void an_entry_for_nothing_that_was_posted_is_survived(struct kunit *test)
{
	struct bench *b = bench_of(test, 64, 0);

	add_srq(b, &b->qps[1]);
	KUNIT_ASSERT_EQ(test, fill_srq(b), 3);
	KUNIT_ASSERT_EQ(test, post_send(b, 7, 1), 0);
	card_writes(b, 0x999, SENT, 0);
	card_writes(b, QP_A, SENT, 1);
	card_writes(b, QP_A, SENT, 0xffff);
	card_writes(b, QP_A, RECEIVED, 0);
	card_writes(b, QP_B, RECEIVED, 4);
	card_writes(b, 0, RESIZED, 0);
	card_writes(b, QP_A, SENT, 0);
	expect_polled(b, 7, 7);
	KUNIT_EXPECT_EQ(test, fill_srq(b), 0);
}

/* Another CQ's QP may be freed at any time, and its memory then holds anything. */
static void an_entry_for_another_cqs_qp_never_reads_that_qp(struct kunit *test)
{
	struct bench *b = bench_of(test, 64, 0);
	struct mlx4r_qp *freed = &b->qps[1];
	struct ib_cq other_cq;

	mlx4r_poll_remove_qp(&b->dev, freed);
	freed->ibqp.send_cq = &other_cq;
	freed->ibqp.recv_cq = &other_cq;
	KUNIT_ASSERT_EQ(test, mlx4r_poll_add_qp(&b->dev, freed), 0);
	freed->ibqp.send_cq = &b->cq.ibcq;
	freed->ibqp.recv_cq = &b->cq.ibcq;
	freed->send.head = 1;

	KUNIT_ASSERT_EQ(test, post_send(b, 7, 1), 0);
	card_writes(b, QP_B, SENT, 0);
	card_writes(b, QP_A, SENT, 0);
	expect_polled(b, 7, 7);
	KUNIT_EXPECT_EQ(test, freed->send.tail, 0);
}

static void a_purge_keeps_the_other_entries_in_order(struct kunit *test)
{
	u32 pattern, kept, i;

	/* Each choice of six entries, at each place in two laps and at each size. */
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
	card_writes(b, QP_A, RECEIVED, 2);
	card_writes(b, QP_A, SENT, 1);
	card_writes(b, QP_A, RECEIVED, 0);
	mlx4r_cq_purge(&b->cq, &b->qps[0]);
	expect_polled(b, 1, 0);
	KUNIT_EXPECT_EQ(test, fill_srq(b), 2);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(b->srq_record), 5);
}

/* Two entries come before the card's marker, and one after it. */
static void resize(struct bench *b, u32 slots, bool poller_is_first)
{
	struct mlx4r_buffer other;

	receive(b, QP_A, 1);
	receive(b, QP_B, 2);
	KUNIT_ASSERT_EQ(b->test, mlx4r_cq_unpolled(&b->cq), 2);
	card_writes(b, 0, RESIZED, 0);
	other = give_card_a_ring(b, slots);
	b->cq.other = &other;
	b->cq.other_slots = slots;
	b->cq.resizing = true;
	receive(b, QP_A, 3);

	if (!poller_is_first)
		mlx4r_cq_follow_resize(&b->cq);
	expect_polled(b, 1, 3);
	KUNIT_ASSERT_EQ(b->test, b->cq.ibcq.cqe, slots - 1);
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

static void card_dies(struct bench *b)
{
	mlx4r_flush_all(&b->dev);
	let_flushes_run(b);
}

static void a_flush_follows_what_the_card_completed(struct kunit *test)
{
	struct bench *b = bench_of(test, 32, U32_MAX - 2);
	struct ib_wc wc[4];
	int id;

	for (id = 0; id < 6; id++)
		KUNIT_ASSERT_EQ(test, post_send(b, id, 1), 0);
	card_writes(b, QP_A, SENT, (u16)(U32_MAX - 1));
	card_dies(b);

	KUNIT_ASSERT_EQ(test, mlx4r_poll_cq(&b->cq.ibcq, 3, wc), 3);
	for (id = 1; id <= 3; id++) {
		KUNIT_EXPECT_EQ(test, wc[id - 1].wr_id, id);
		KUNIT_EXPECT_EQ(test, wc[id - 1].status,
				id == 1 ? IB_WC_SUCCESS : IB_WC_WR_FLUSH_ERR);
		KUNIT_EXPECT_PTR_EQ(test, wc[id - 1].qp, &b->qps[0].ibqp);
	}
	expect_polled(b, 4, 5);
}

static void requests_posted_to_a_dead_card_are_flushed_too(struct kunit *test)
{
	struct bench *b = bench_of(test, 32, 0);
	int id;

	card_dies(b);
	for (id = 0; id < 2 * SEND_SLOTS; id++) {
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
	card_dies(b);
	KUNIT_EXPECT_EQ(test, b->handled, 0);
	expect_polled(b, 0, 0);

	for (round = 1; round <= 5; round++) {
		KUNIT_EXPECT_EQ(test, mlx4r_arm_cq(&b->cq.ibcq, flags), 0);
		post_receive(b, QP_A, 1);
		let_flushes_run(b);
		post_receive(b, QP_A, 2);
		let_flushes_run(b);
		KUNIT_EXPECT_EQ(test, b->handled, round);
		KUNIT_EXPECT_EQ(test, mlx4r_arm_cq(&b->cq.ibcq, flags), 1);
		expect_polled(b, 1, 2);
	}
}

static void a_qp_that_is_reset_or_destroyed_flushes_nothing(struct kunit *test)
{
	struct bench *b = bench_of(test, 32, 5);

	KUNIT_ASSERT_EQ(test, post_send(b, 1, 1), 0);
	post_receive(b, QP_A, 2);
	post_receive(b, QP_B, 3);
	card_dies(b);
	mlx4r_cq_purge(&b->cq, &b->qps[0]);
	mlx4r_flush_stop(&b->qps[1]);
	expect_polled(b, 1, 0);
}

static void a_dead_card_leaves_an_srq_its_requests(struct kunit *test)
{
	struct bench *b = bench_of(test, 32, 0);

	add_srq(b, &b->qps[0]);
	KUNIT_ASSERT_EQ(test, fill_srq(b), 3);
	card_dies(b);
	KUNIT_EXPECT_EQ(test, b->left_srq, 1);
	expect_polled(b, 1, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(entries_of_each_size_are_polled_as_the_counts_wrap),
	KUNIT_CASE(a_send_completes_the_unsignalled_ones_before_it),
	KUNIT_CASE(all_that_the_card_may_prefetch_is_stamped_and_not_its_own),
	KUNIT_CASE(an_entry_for_nothing_that_was_posted_is_survived),
	KUNIT_CASE(an_entry_for_another_cqs_qp_never_reads_that_qp),
	KUNIT_CASE(a_purge_keeps_the_other_entries_in_order),
	KUNIT_CASE(a_purge_gives_receives_back_to_the_srq),
	KUNIT_CASE(a_resize_loses_nothing_wherever_the_ring_stands),
	KUNIT_CASE(a_flush_follows_what_the_card_completed),
	KUNIT_CASE(requests_posted_to_a_dead_card_are_flushed_too),
	KUNIT_CASE(a_flush_calls_the_handler_once_per_arming),
	KUNIT_CASE(a_qp_that_is_reset_or_destroyed_flushes_nothing),
	KUNIT_CASE(a_dead_card_leaves_an_srq_its_requests),
	{}
};

static struct kunit_suite suite = { .name = "mlx4_rdma_ring", .test_cases = cases };
kunit_test_suite(suite);
