// SPDX-License-Identifier: GPL-2.0
/*
 * The order of the stores that post a WR, as an HCA on a weakly ordered host may see them.
 *
 * The real post functions run once, and store_log.h logs their stores and barriers. The log is
 * then replayed. Between two barriers any store may come first, so the reader is shown each of
 * them alone, on top of all that precedes the earlier barrier. Each of the reader's rules says
 * that one word must not be seen without some others, so no other order could break more.
 */
#include <rdma/ib_cache.h>

#include "store_log.h"
#include "datapath/datapath.h"
#include "hw/mr.h"
#include "fixture.h"

#define CHUNK		64
#define STAMP		0xffffffff
#define BIG_LSO_HEADER	0x40
#define SEND_WQES	16
#define SEND_STRIDE	256
/* The next WQE, and 2 KiB after it */
#define PREFETCHED_WQES	(1 + 2048 / SEND_STRIDE)
#define RECV_WQES	8
#define RECV_STRIDE	64
#define LONGEST_LIST	3
#define MOST_SGES	12
#define ROUNDS		40

/* All that the HCA reads */
struct memory {
	__be32 sq[SEND_WQES][SEND_STRIDE / 4];
	struct {
		u8 rq[RECV_WQES * RECV_STRIDE];
		u8 srq[RECV_WQES * RECV_STRIDE];
	} receives;
	__be32 record;
	__be32 uar[MLX4_SEND_DOORBELL / 4];
	__be32 doorbell;
};

#define WORDS	(sizeof(struct memory) / 4)

struct entry {
	const char *barrier;	/* NULL for a store */
	u32 word;
	__be32 value;
};

struct site {
	const char *name;
	bool needed;
};

struct bench {
	struct memory memory;	/* first, and so aligned as a queue is */
	struct memory before, logged, seen;
	struct entry log[512];
	u32 entries;
	struct site sites[8];
	/* The send WQEs of the call */
	u32 first, end;

	struct kunit *test;
	struct rnd_state random;
	struct mlx4r_dev dev;
	struct mlx4r_qp qp;
	struct mlx4r_srq srq;
	struct mlx4r_mr mr;
	struct mlx4r_ah ah;
	struct ib_gid_attr sgid;
	struct ib_sge sges[LONGEST_LIST][MOST_SGES];
	u8 lso_header[84];
	u64 wr_ids[SEND_WQES];
	u16 free_wqes[RECV_WQES];
};

static struct bench *logging;

static void append(struct bench *b, struct entry entry)
{
	if (b->entries < ARRAY_SIZE(b->log))
		b->log[b->entries] = entry;
	b->entries++;
}

void log_stores(void)
{
	struct bench *b = logging;
	__be32 *now, *logged;

	if (!b)
		return;

	now = (void *)&b->memory;
	logged = (void *)&b->logged;
	for (u32 word = 0; word < WORDS; word++) {
		if (now[word] != logged[word])
			append(b, (struct entry) { NULL, word, now[word] });
		logged[word] = now[word];
	}
}

void log_barrier(const char *site)
{
	log_stores();
	if (logging)
		append(logging, (struct entry) { site });
}

/* Stands in for the RDMA core's function, which needs a registered device. */
int ib_get_cached_pkey(struct ib_device *device, u32 port, int index, u16 *pkey)
{
	*pkey = 0xffff;
	return 0;
}

static bool is_owned(const struct memory *memory, u32 index)
{
	return be32_to_cpu(memory->sq[index % SEND_WQES][0]) >> 31 == index / SEND_WQES % 2;
}

static const char *read_send_wqe(const struct bench *b, u32 index)
{
	const __be32 *seen = b->seen.sq[index % SEND_WQES];
	const __be32 *final = b->memory.sq[index % SEND_WQES];
	u32 bytes = index < b->end ? (be32_to_cpu(final[1]) & 0x3f) * 16 : 0;

	if (is_owned(&b->seen, index) && (!bytes || memcmp(seen, final, bytes)))
		return "the HCA owns a WQE that is not complete";
	/* The HCA discards what it has prefetched of such a WQE. */
	if (bytes && (be32_to_cpu(final[0]) & BIG_LSO_HEADER))
		return NULL;

	for (u32 at = CHUNK; at < SEND_STRIDE; at += CHUNK) {
		if (be32_to_cpu(seen[at / 4]) == STAMP)
			continue;
		if (at >= bytes || memcmp(seen + at / 4, final + at / 4, min(CHUNK, bytes - at)))
			return "the HCA prefetches a chunk that is neither stamped nor complete";
	}
	return NULL;
}

/* Reads b->seen as far as an HCA may. Returns what it would get wrong, or NULL. */
static const char *read_as_hca(const struct bench *b)
{
	const char *fault = NULL;
	u32 next = b->first;

	while (next < b->end && is_owned(&b->seen, next))
		next++;
	for (u32 index = b->first; !fault && index < next + PREFETCHED_WQES; index++)
		fault = read_send_wqe(b, index);

	if (b->seen.doorbell && next != b->end)
		return "the doorbell comes before a WQE's owner bit";
	if (b->seen.record != b->before.record &&
	    memcmp(&b->seen.receives, &b->memory.receives, sizeof(b->seen.receives)))
		return "the doorbell record counts a WQE that is not complete";
	return fault;
}

/* Replays the log, as if the barrier at @missing were not there. */
static const char *replay(struct bench *b, const char *missing)
{
	__be32 *seen = (void *)&b->seen;
	const struct entry *entry, *unordered = b->log;
	const char *fault = NULL;

	b->seen = b->before;
	for (entry = b->log; !fault && entry < b->log + b->entries; entry++) {
		if (!entry->barrier) {
			__be32 old = seen[entry->word];

			seen[entry->word] = entry->value;
			fault = read_as_hca(b);
			seen[entry->word] = old;
		} else if (strcmp(entry->barrier, missing)) {
			for (; unordered < entry; unordered++)
				if (!unordered->barrier)
					seen[unordered->word] = unordered->value;
			fault = read_as_hca(b);
		}
	}
	return fault;
}

static struct site *site_named(struct bench *b, const char *name)
{
	struct site *site = b->sites;

	while (site->name && strcmp(site->name, name))
		site++;
	/* The last one stays empty. */
	KUNIT_ASSERT_LT(b->test, site - b->sites, ARRAY_SIZE(b->sites) - 1);
	site->name = name;
	return site;
}

static void start_log(struct bench *b)
{
	b->memory.doorbell = 0;
	b->before = b->memory;
	b->logged = b->memory;
	b->entries = 0;
	b->first = b->qp.sq.head;
	logging = b;
}

/* @err is the result of the post. */
static void check_log(struct bench *b, int err)
{
	const char *fault;

	log_stores();
	logging = NULL;
	b->end = b->qp.sq.head;
	KUNIT_ASSERT_EQ(b->test, err, 0);
	KUNIT_ASSERT_LE(b->test, b->entries, ARRAY_SIZE(b->log));
	KUNIT_ASSERT_TRUE(b->test, b->memory.doorbell || b->memory.record != b->before.record);

	fault = replay(b, "");
	KUNIT_ASSERT_NULL_MSG(b->test, fault, "%s", fault);

	for (u32 i = 0; i < b->entries; i++) {
		struct site *site = b->log[i].barrier ? site_named(b, b->log[i].barrier) : NULL;

		if (site && !site->needed)
			site->needed = replay(b, site->name);
	}
}

/* Shows that the reader would have noticed the loss of any one barrier. */
static void expect_each_barrier_needed(struct bench *b)
{
	for (const struct site *site = b->sites; site->name; site++)
		KUNIT_EXPECT_TRUE_MSG(b->test, site->needed, "nothing needs %s", site->name);
}

static struct bench *bench_for(struct kunit *test, enum mlx4r_qp_kind kind)
{
	struct bench *b = poisoned(test, roundup_pow_of_two(sizeof(*b)));
	struct mlx4r_qp *qp = &b->qp;

	memset(b, 0, sizeof(*b));
	b->test = test;
	prandom_seed_state(&b->random, SEED);
	b->dev.uar_map = (void __force __iomem *)b->memory.uar;

	qp->ibqp.device = &b->dev.ibdev;
	qp->ibqp.qp_num = 1;
	qp->mqp.qpn = 0x48;
	qp->params.kind = kind;
	qp->attrs.state = IB_QPS_RTS;
	qp->attrs.port = 1;
	qp->sq_config = (struct mlx4r_sq_config) { kind, MOST_SGES, SEND_STRIDE };
	qp->queue.buffer.kernel = (struct mlx4_buf) { .nbufs = 1, .direct.buf = &b->memory };
	qp->queue.db.kernel = &b->memory.record;
	qp->sq.size = (struct mlx4r_queue_size) { SEND_WQES, SEND_WQES - PREFETCHED_WQES,
						  MOST_SGES, 0, ilog2(SEND_STRIDE) };
	qp->rq.size = (struct mlx4r_queue_size) { RECV_WQES, RECV_WQES, 4, sizeof(b->memory.sq),
						  ilog2(RECV_STRIDE) };
	mlx4r_ring_init(qp, &qp->sq);
	mlx4r_ring_init(qp, &qp->rq);
	qp->sq.wr_ids = b->wr_ids;
	qp->rq.wr_ids = b->wr_ids;
	spin_lock_init(&qp->sq.lock);
	spin_lock_init(&qp->rq.lock);
	mlx4r_sq_init_wqes(qp);
	return b;
}

/* A stale word must differ from the one that replaces it, so all values are random. */
static int draw_sges(struct bench *b, struct ib_sge *sges, u32 most)
{
	prandom_bytes_state(&b->random, sges, most * sizeof(*sges));
	for (u32 i = 0; i < most; i++)
		sges[i].length = draw(&b->random, 0, 7) ? draw(&b->random, 1, 500) : 0;
	return draw(&b->random, 0, most);
}

/* With or without a GRH, a VLAN and UDP, which between them give each length of UD header */
static void draw_ah(struct bench *b)
{
	bool roce = draw(&b->random, 0, 1);
	struct mlx4r_ah *ah = &b->ah;

	prandom_bytes_state(&b->random, &ah->av, sizeof(ah->av));
	prandom_bytes_state(&b->random, &b->sgid.gid, sizeof(b->sgid.gid));
	if (draw(&b->random, 0, 1))
		ipv6_addr_set_v4mapped(0, (struct in6_addr *)&b->sgid.gid);
	ah->ibah.type = roce ? RDMA_AH_ATTR_TYPE_ROCE : RDMA_AH_ATTR_TYPE_IB;
	ah->ibah.sgid_attr = &b->sgid;
	ah->vlan_tci = draw(&b->random, 0, 1) ? 0xffff : 5;
	ah->roce_v2 = roce && draw(&b->random, 0, 1);
}

union any_wr {
	struct ib_send_wr wr;
	struct ib_rdma_wr rdma;
	struct ib_atomic_wr atomic;
	struct ib_ud_wr ud;
	struct ib_reg_wr reg;
};

struct writer {
	const char *name;
	enum mlx4r_qp_kind kind;
	enum ib_wr_opcode opcode;
	u32 most_sges;
};

static void draw_wr(struct bench *b, const struct writer *writer, union any_wr *any,
		    struct ib_sge *sges)
{
	prandom_bytes_state(&b->random, any, sizeof(*any));
	any->wr.opcode = writer->opcode;
	any->wr.sg_list = sges;
	any->wr.num_sge = draw_sges(b, sges, writer->most_sges);
	if (writer->opcode == IB_WR_REG_MR) {
		b->mr.ibmr.page_size = SZ_4K;
		any->reg.mr = &b->mr.ibmr;
	} else if (writer->kind != MLX4R_QP_RC) {
		any->ud.ah = &b->ah.ibah;
		any->ud.header = b->lso_header;
		any->ud.hlen = draw(&b->random, 40, sizeof(b->lso_header));
		any->ud.mss = draw(&b->random, 1, 4000);
	}
}

static void no_order_of_stores_corrupts_a_send(struct kunit *test)
{
	const struct writer *writer = test->param_value;
	struct bench *b = bench_for(test, writer->kind);
	union any_wr wrs[LONGEST_LIST];
	const struct ib_send_wr *bad;

	for (u32 round = 0; round < ROUNDS; round++) {
		u32 count = draw(&b->random, 1, LONGEST_LIST);

		draw_ah(b);
		prandom_bytes_state(&b->random, b->lso_header, sizeof(b->lso_header));
		for (u32 i = 0; i < count; i++) {
			draw_wr(b, writer, &wrs[i], b->sges[i]);
			wrs[i].wr.next = i + 1 < count ? &wrs[i + 1].wr : NULL;
		}
		start_log(b);
		check_log(b, mlx4r_send_ops.post_send(&b->qp.ibqp, &wrs[0].wr, &bad));
		b->qp.sq.tail = b->qp.sq.head;
	}
	expect_each_barrier_needed(b);
}

static const struct writer writers[] = {
	{ "send", MLX4R_QP_RC, IB_WR_SEND, MOST_SGES },
	{ "send with invalidate", MLX4R_QP_RC, IB_WR_SEND_WITH_INV, MOST_SGES },
	{ "write", MLX4R_QP_RC, IB_WR_RDMA_WRITE_WITH_IMM, MOST_SGES },
	{ "read", MLX4R_QP_RC, IB_WR_RDMA_READ, MOST_SGES },
	{ "masked swap", MLX4R_QP_RC, IB_WR_MASKED_ATOMIC_CMP_AND_SWP, 1 },
	{ "add", MLX4R_QP_RC, IB_WR_ATOMIC_FETCH_AND_ADD, 2 },
	{ "fast registration", MLX4R_QP_RC, IB_WR_REG_MR },
	{ "local invalidate", MLX4R_QP_RC, IB_WR_LOCAL_INV },
	{ "datagram", MLX4R_QP_UD, IB_WR_SEND, MOST_SGES },
	{ "LSO", MLX4R_QP_UD, IB_WR_LSO, 6 },
	{ "MAD", MLX4R_QP_GSI, IB_WR_SEND, 6 },
	{ "MAD with immediate", MLX4R_QP_GSI, IB_WR_SEND_WITH_IMM, 6 },
};

static void describe_writer(const struct writer *writer, char *description)
{
	strscpy(description, writer->name, KUNIT_PARAM_DESC_SIZE);
}

KUNIT_ARRAY_PARAM(writer, writers, describe_writer);

/* Returns how many WRs it has linked. */
static u32 draw_receives(struct bench *b, struct ib_recv_wr *wrs)
{
	u32 count = draw(&b->random, 1, LONGEST_LIST);

	for (u32 i = 0; i < count; i++)
		wrs[i] = (struct ib_recv_wr) {
			.next = i + 1 < count ? &wrs[i + 1] : NULL,
			.sg_list = b->sges[i],
			.num_sge = draw_sges(b, b->sges[i], 3),
		};
	return count;
}

static void no_order_of_stores_corrupts_a_receive(struct kunit *test)
{
	struct bench *b = bench_for(test, MLX4R_QP_RC);
	struct ib_recv_wr wrs[LONGEST_LIST];
	const struct ib_recv_wr *bad;

	for (u32 round = 0; round < ROUNDS; round++) {
		draw_receives(b, wrs);
		start_log(b);
		check_log(b, mlx4r_recv_ops.post_recv(&b->qp.ibqp, wrs, &bad));
		b->qp.rq.tail = b->qp.rq.head;
	}
	expect_each_barrier_needed(b);
}

static void no_order_of_stores_corrupts_an_srq(struct kunit *test)
{
	struct bench *b = bench_for(test, MLX4R_QP_RC);
	struct ib_recv_wr wrs[LONGEST_LIST];
	struct mlx4r_srq *srq = &b->srq;
	const struct ib_recv_wr *bad;

	srq->size = (struct mlx4r_queue_size) { RECV_WQES, RECV_WQES - 1, 3, 0,
						ilog2(RECV_STRIDE) };
	srq->queue.buffer.kernel.nbufs = 1;
	srq->queue.buffer.kernel.direct.buf = b->memory.receives.srq;
	srq->queue.db.kernel = &b->memory.record;
	srq->wr_ids = b->wr_ids;
	srq->free_wqes = b->free_wqes;
	spin_lock_init(&srq->lock);
	spin_lock_init(&srq->free_lock);
	mlx4r_srq_init_wqes(srq);

	for (u32 round = 0, oldest = 0; round < ROUNDS; round++) {
		u32 count = draw_receives(b, wrs);

		start_log(b);
		check_log(b, mlx4r_recv_ops.post_srq_recv(&srq->ibsrq, wrs, &bad));
		scoped_guard(irqsave)
			while (count--)
				mlx4r_srq_free_wqe(srq, oldest++ % RECV_WQES, b->wr_ids);
	}
	expect_each_barrier_needed(b);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(no_order_of_stores_corrupts_a_send, writer_gen_params),
	KUNIT_CASE(no_order_of_stores_corrupts_a_receive),
	KUNIT_CASE(no_order_of_stores_corrupts_an_srq),
	{}
};

static struct kunit_suite suite = { .name = "mlx4_rdma_store_order", .test_cases = cases };
kunit_test_suite(suite);
