// SPDX-License-Identifier: GPL-2.0
/*
 * Direct verbs, as UCX uses them: the library makes the objects, and the
 * program writes the rings and doorbells and reads the CQEs itself.
 */
#include <stdatomic.h>
#include <sys/mman.h>

#include <infiniband/mlx4dv.h>

#include "lib/raw.h"

#define CHUNK		64
#define UNIT		16
#define STAMP		0xffffffff
#define PREFETCH_BYTES	2048
#define WQE_OWNER	0x80000000
#define WQE_INDEX_SHIFT	8
#define CQ_INDEX_MASK	0xffffff
#define MAX_PAYLOAD	200

struct direct_cq {
	struct mlx4dv_cq dv;
	uint32_t consumed;
};

struct direct {
	struct end *a;
	struct mlx4dv_qp qp;
	struct direct_cq send_cq;
	struct direct_cq recv_cq;
	uint8_t *blueflame;
	size_t blueflame_half;
	uint16_t sent;
	uint16_t received;
};

static void expose_cq(struct direct_cq *cq, struct ibv_cq *verbs_cq)
{
	struct mlx4dv_obj object = { .cq = { verbs_cq, &cq->dv } };

	CHECK_EQ(mlx4dv_init_obj(&object, MLX4DV_OBJ_CQ), 0);
}

static struct direct *direct_new(struct ibv_srq *srq)
{
	struct direct *d = zalloc(sizeof(*d));
	struct mlx4dv_obj object = { .qp.out = &d->qp };

	d->a = pair_of(end_new(SHAPE(.cap.max_send_wr = 4, .cap.max_inline_data = MAX_PAYLOAD,
				     .send_cq = cq_new(7))),
		       end_new(SHAPE(.cap.max_recv_wr = 4, .srq = srq, .recv_cq = cq_new(7))));
	connect_pair(d->a);
	object.qp.in = d->a->qp;
	CHECK_EQ(mlx4dv_init_obj(&object, MLX4DV_OBJ_QP), 0);
	expose_cq(&d->send_cq, d->a->send_cq);
	expose_cq(&d->recv_cq, d->a->peer->recv_cq);
	return d;
}

/* The library tells neither the BlueFlame page nor its register size. */
static void map_blueflame(struct direct *d)
{
	d->blueflame_half = raw_new()->context.bf_reg_size / 2;
	if (!d->blueflame_half)
		skip("the device has no BlueFlame");
	d->blueflame = mmap(NULL, dev.page_size, PROT_WRITE, MAP_SHARED, dev.context->cmd_fd,
			    BLUEFLAME_PAGE * dev.page_size);
	CHECK(d->blueflame != MAP_FAILED);
}

static struct mlx4_wqe_ctrl_seg *send_wqe(const struct direct *d, unsigned int index)
{
	return d->qp.buf.buf + d->qp.sq.offset +
	       ((index % d->qp.sq.wqe_cnt) << d->qp.sq.wqe_shift);
}

/* Marks the WQE that is about to come within reach of the card's prefetch. */
static void stamp_ahead(const struct direct *d)
{
	size_t stride = 1UL << d->qp.sq.wqe_shift;
	void *wqe = send_wqe(d, d->sent + PREFETCH_BYTES / stride + 1);

	for (size_t at = CHUNK; at < stride; at += CHUNK)
		*(uint32_t *)(wqe + at) = STAMP;
}

/* An inline segment ends with its chunk, and its count, written last, lifts the stamp. */
static size_t put_inline(void *wqe, size_t at, const uint8_t *bytes, size_t len)
{
	while (len) {
		struct mlx4_wqe_inline_seg *segment = wqe + at;
		size_t part = MIN(len, CHUNK - at % CHUNK - sizeof(*segment));

		memcpy(segment + 1, bytes, part);
		atomic_thread_fence(memory_order_seq_cst);
		segment->byte_count = htobe32(MLX4_INLINE_SEG | part);
		at += sizeof(*segment) + part;
		bytes += part;
		len -= part;
	}
	return at;
}

static void copy_to_blueflame(struct direct *d, const void *wqe, size_t len)
{
	_Atomic uint64_t *to = (void *)(d->blueflame + d->sent % 2 * d->blueflame_half);
	uint64_t word;

	CHECK(len <= d->blueflame_half);
	for (size_t at = 0; at < len; at += sizeof(word)) {
		memcpy(&word, wqe + at, sizeof(word));
		atomic_store_explicit(to++, word, memory_order_relaxed);
	}
}

static void send_inline(struct direct *d, size_t len)
{
	struct mlx4_wqe_ctrl_seg *control = send_wqe(d, d->sent);
	uint32_t first_word = MLX4_OPCODE_SEND | (d->sent & d->qp.sq.wqe_cnt ? WQE_OWNER : 0);
	size_t size;

	scramble(d->a->buffer, 0, len);
	stamp_ahead(d);
	size = put_inline(control, sizeof(*control), d->a->buffer->data, len);
	control->bf_qpn = d->blueflame ? d->qp.doorbell_qpn : 0;
	control->fence_size = howmany(size, UNIT);
	control->srcrb_flags = htobe32(MLX4_WQE_CTRL_CQ_UPDATE);
	control->imm = 0;
	if (d->blueflame)
		first_word |= d->sent << WQE_INDEX_SHIFT;
	atomic_thread_fence(memory_order_seq_cst);
	control->owner_opcode = htobe32(first_word);
	atomic_thread_fence(memory_order_seq_cst);

	if (d->blueflame)
		copy_to_blueflame(d, control, roundup(size, CHUNK));
	else
		atomic_store_explicit((_Atomic uint32_t *)d->qp.sdb, d->qp.doorbell_qpn,
				      memory_order_relaxed);
	atomic_thread_fence(memory_order_seq_cst);
}

static struct mlx4_cqe take_cqe(struct direct_cq *cq)
{
	void *slot = cq->dv.buf.buf + cq->consumed % cq->dv.cqe_cnt * cq->dv.cqe_size;
	/* Only an entry of 64 bytes has its contents in the second half. */
	struct mlx4_cqe *cqe = slot + (cq->dv.cqe_size == 64 ? sizeof(*cqe) : 0), copy;
	bool odd_lap = cq->consumed & cq->dv.cqe_cnt;
	uint64_t deadline = wait_begin();

	while (!!mlx4dv_get_cqe_owner(cqe) != odd_lap)
		wait_more(deadline, "a CQE");
	atomic_thread_fence(memory_order_seq_cst);
	copy = *cqe;
	atomic_thread_fence(memory_order_seq_cst);
	*cq->dv.set_ci_db = htobe32(++cq->consumed & CQ_INDEX_MASK);
	return copy;
}

static void check_cqe(struct mlx4_cqe *cqe, const struct end *end, int kind, uint16_t index)
{
	CHECK_EQ(cqe->owner_sr_opcode & (MLX4_CQE_IS_SEND_MASK | MLX4_CQE_OPCODE_MASK), kind);
	CHECK_EQ(be32toh(cqe->vlan_my_qpn) & MLX4_CQE_QPN_MASK, end->qp->qp_num);
	CHECK_EQ(be16toh(cqe->wqe_index), index);
}

static void exchange(struct direct *d, uint16_t receive_index)
{
	size_t len = 1 + random_below(MAX_PAYLOAD);
	struct end *b = d->a->peer;
	struct mlx4_cqe cqe;

	step("message %d of %zu bytes", d->sent, len);
	send_inline(d, len);
	cqe = take_cqe(&d->send_cq);
	check_cqe(&cqe, d->a, MLX4_CQE_IS_SEND_MASK | MLX4_OPCODE_SEND, d->sent++);
	cqe = take_cqe(&d->recv_cq);
	check_cqe(&cqe, b, MLX4_RECV_OPCODE_SEND, receive_index);
	CHECK_EQ(be32toh(cqe.byte_cnt), len);
	expect_copy(b->buffer, d->a->buffer, 0, len);
	verify(b->buffer);
}

static void offer(struct direct *d, struct mlx4_wqe_data_seg *entry, __be32 *record)
{
	const struct buffer *buffer = d->a->peer->buffer;

	CHECK_EQ(be32toh(*record), d->received);
	mlx4dv_set_data_seg(entry, MAX_PAYLOAD, buffer->mr->lkey, buffer->iova);
	atomic_thread_fence(memory_order_seq_cst);
	*record = htobe32(++d->received);
}

TEST(direct_sends_by_its_own_blueflame_mapping_into_an_srq)
{
	struct ibv_srq *verbs_srq = srq_new(3, 1);
	struct direct *d = direct_new(verbs_srq);
	struct mlx4dv_srq srq = { };
	struct mlx4dv_obj object = { .srq = { verbs_srq, &srq } };
	int index;

	map_blueflame(d);
	CHECK_EQ(mlx4dv_init_obj(&object, MLX4DV_OBJ_SRQ), 0);
	/* The library links the entries in a circle, and one at a time keeps it so. */
	index = srq.head;
	for (int i = 0; i < 70; i++) {
		struct mlx4_wqe_srq_next_seg *link = srq.buf.buf + (index << srq.wqe_shift);

		offer(d, (struct mlx4_wqe_data_seg *)(link + 1), srq.db);
		exchange(d, index);
		index = be16toh(link->next_wqe_index);
	}
}

TEST(direct_sends_by_doorbell_into_a_receive_ring)
{
	struct direct *d = direct_new(NULL);
	struct mlx4dv_qp qp = { };
	struct mlx4dv_obj object = { .qp = { d->a->peer->qp, &qp } };

	CHECK_EQ(mlx4dv_init_obj(&object, MLX4DV_OBJ_QP), 0);
	for (int i = 0; i < 70; i++) {
		size_t at = qp.rq.offset + (i % qp.rq.wqe_cnt << qp.rq.wqe_shift);

		offer(d, qp.buf.buf + at, qp.rdb);
		exchange(d, i);
	}
}
