// SPDX-License-Identifier: GPL-2.0
/* Receives on a QP and on an SRQ, from a peer on libibverbs. */
#include "taken.h"

#define MOST_SGES	3
#define LONGEST		900
#define DEPTH		4

static int offer(struct taken *b, uint64_t id, const struct ibv_sge *list, int count,
		 unsigned int flags)
{
	if (b->attr.srq)
		return mlx4d_post_srq_recv(b->attr.srq, id, list, count, flags);
	return mlx4d_post_recv(b->qp, id, list, count, flags);
}

static struct taken *receiver(enum ibv_qp_type type, struct ibv_srq *srq, struct mlx4d_qp_attr attr)
{
	struct end *b = end_new(SMALL(.type = type, .srq = srq, .cap.max_recv_sge = MOST_SGES));

	connect_pair(pair_of(b, end_new(SHAPE(.type = type))));
	return take(b, attr);
}

/* Returns the completion of the receive @id, for which the peer sends @wr. */
static struct mlx4d_wc receive(struct taken *b, uint64_t id, struct ibv_send_wr *wr)
{
	struct mlx4d_wc wc;

	wr->imm_data = random_word();
	post_and_wait(b->end->peer, wr);
	wc = taken_wc(b->attr.recv_cq, id, IBV_WC_SUCCESS);
	CHECK(wc.qp == b->qp && !mlx4d_wc_is_send(&wc));
	CHECK_EQ(mlx4d_wc_opcode(&wc), wr->opcode == IBV_WR_RDMA_WRITE_WITH_IMM ?
				       IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV);
	CHECK_EQ(mlx4d_wc_has_imm(&wc), wr->opcode != IBV_WR_SEND);
	CHECK(wr->opcode == IBV_WR_SEND || mlx4d_wc_imm_data(&wc) == wr->imm_data);
	return wc;
}

static void scatter_at_random(struct taken *b)
{
	struct end *a = b->end->peer;

	for (uint64_t id = 0; id < ROUNDS; id++) {
		size_t len = MOST_SGES + random_below(LONGEST);
		enum ibv_wr_opcode opcode = id % 2 ? IBV_WR_SEND : IBV_WR_SEND_WITH_IMM;
		struct ibv_send_wr *wr = request(a, opcode, 0, len);
		int count = 1 + random_below(MOST_SGES);
		struct ibv_sge list[1 + MOST_SGES] = { buffer_sge(b->end->buffer, 0, 0) };
		/* An SGE of 0 bytes must not take the message as one of 2 GiB would. */
		bool with_empty = count < MOST_SGES && id % 3 == 0;
		struct mlx4d_wc wc;

		scramble(a->buffer, 0, len);
		deal_pieces(b->end, list + 1, count, len);
		CHECK_EQ(offer(b, id, list + !with_empty, count + with_empty, 0), 0);
		wc = receive(b, id, wr);
		CHECK_EQ(mlx4d_wc_byte_len(&wc), len);
		expect_pieces(b->end, list + 1, count, wr->sg_list, 1);
		verify(b->end->buffer);
	}
}

TEST(recv_scatters_on_rc)
{
	scatter_at_random(receiver(IBV_QPT_RC, NULL, (struct mlx4d_qp_attr){}));
}

TEST(recv_scatters_on_uc)
{
	scatter_at_random(receiver(IBV_QPT_UC, NULL, (struct mlx4d_qp_attr){}));
}

TEST(recv_scatters_on_an_srq)
{
	scatter_at_random(receiver(IBV_QPT_RC, srq_new(DEPTH - 1, MOST_SGES),
				   (struct mlx4d_qp_attr){}));
}

TEST(recv_ends_a_short_scatter_list)
{
	struct taken *b = receiver(IBV_QPT_RC, NULL, (struct mlx4d_qp_attr){});
	const struct ibv_sge list[] = {
		buffer_sge(b->end->buffer, 0, 1), buffer_sge(b->end->buffer, KIB, KIB),
	};
	struct end *a = b->end->peer;

	for (uint64_t id = 0; id < DEPTH; id++) {
		CHECK_EQ(offer(b, id, list, 2, 0), 0);
		receive(b, id, request(a, IBV_WR_SEND, 0, 0));
	}
	CHECK_EQ(offer(b, DEPTH, list, 1, 0), 0);
	tolerate_events();
	post(a, request(a, IBV_WR_SEND, 0, 2));
	taken_wc(b->attr.recv_cq, DEPTH, IBV_WC_LOC_LEN_ERR);
	accept_bytes(b->end->buffer, 0, 1);
}

TEST(recv_of_a_datagram_names_its_source)
{
	struct taken *b = receiver(IBV_QPT_UD, NULL, (struct mlx4d_qp_attr){});
	struct end *a = b->end->peer;

	for (uint64_t id = 0; id < ROUNDS; id++) {
		const struct ibv_sge sge = buffer_sge(b->end->buffer, 0, KIB);
		size_t len = random_below(LONGEST);
		struct mlx4d_wc wc;

		if (id == ROUNDS / 2) {
			add_grh(&a->attr.ah_attr, port_gid(dev.port));
			a->attr.ah_attr.sl = 3;
			a->ah = NULL;
		}
		scramble(a->buffer, GRH_BYTES, len);
		CHECK_EQ(offer(b, id, &sge, 1, 0), 0);
		wc = receive(b, id, request(a, IBV_WR_SEND_WITH_IMM, GRH_BYTES, len));
		CHECK_EQ(mlx4d_wc_byte_len(&wc), GRH_BYTES + len);
		CHECK_EQ(mlx4d_wc_src_qp(&wc), a->qp->qp_num);
		CHECK_EQ(mlx4d_wc_has_grh(&wc), a->attr.ah_attr.is_global);
		CHECK(on_ethernet() || mlx4d_wc_slid(&wc) == port_attr(dev.port)->lid);
		CHECK(on_ethernet() || mlx4d_wc_sl(&wc) == a->attr.ah_attr.sl);
		accept_bytes(b->end->buffer, 0, GRH_BYTES);
		expect_copy(b->end->buffer, a->buffer, GRH_BYTES, len);
		verify(b->end->buffer);
	}
}

/* Each list fills the queue, and ends with its last request, a flush, or a failed post. */
static void fill_in_lists(struct taken *b, uint64_t depth, uint64_t count)
{
	struct end *a = b->end->peer;

	for (uint64_t first = 0; first < count; first += depth) {
		int ending = first / depth % 3;

		for (uint64_t i = 0; i < depth - 1; i++)
			CHECK_EQ(offer(b, first + i, NULL, 0, MLX4D_MORE), 0);
		CHECK_EQ(offer(b, first + depth - 1, NULL, 0, ending ? MLX4D_MORE : 0), 0);
		if (ending == 1)
			CHECK_EQ(offer(b, 0, NULL, 0, MLX4D_MORE), ENOMEM);
		else if (ending == 2 && b->attr.srq)
			mlx4d_flush_srq_recvs(b->attr.srq);
		else if (ending == 2)
			mlx4d_flush_recvs(b->qp);

		for (uint64_t i = 0; i < depth; i++) {
			scramble(a->buffer, i, 1);
			expect_copy(b->end->buffer, a->buffer, i, 1);
			receive(b, first + i, request(a, IBV_WR_RDMA_WRITE_WITH_IMM, i, 1));
		}
	}
}

static void fill_both_kinds(uint64_t count)
{
	struct taken *on_srq = receiver(IBV_QPT_RC, srq_new(DEPTH - 1, MOST_SGES),
					(struct mlx4d_qp_attr){});
	struct taken *plain = receiver(IBV_QPT_RC, NULL, (struct mlx4d_qp_attr){});
	const struct ibv_sge too_many[MOST_SGES + 2] = {};

	CHECK_EQ(mlx4d_post_recv(on_srq->qp, 0, NULL, 0, 0), EINVAL);
	CHECK_EQ(offer(on_srq, 0, too_many, MOST_SGES + 1, 0), EMSGSIZE);
	CHECK_EQ(offer(plain, 0, too_many, MOST_SGES + 2, 0), EMSGSIZE);
	fill_in_lists(plain, DEPTH, count);
	fill_in_lists(on_srq, DEPTH - 1, count);
}

TEST(recv_lists_fill_a_queue_and_no_more)
{
	fill_both_kinds(ROUNDS / 2);
}

LONG_TEST(recv_counters_wrap_at_16_bits)
{
	fill_both_kinds(UINT16_MAX + ROUNDS);
}

static void offer_and_fill(struct taken *taken, uint64_t id)
{
	const struct ibv_sge sge = buffer_sge(taken->end->buffer, 0, LONGEST);
	struct end *a = taken->end->peer;

	CHECK_EQ(offer(taken, id, &sge, 1, 0), 0);
	scramble(a->buffer, 0, LONGEST);
	expect_copy(taken->end->buffer, a->buffer, 0, LONGEST);
	post_and_wait(a, request(a, IBV_WR_SEND, 0, LONGEST));
}

/* One QP's completion stays in its CQ, and so keeps its WQE, while the other's lap the SRQ. */
TEST(recv_on_an_srq_frees_its_wqes_in_any_order)
{
	struct ibv_srq *srq = srq_new(DEPTH - 1, 1);
	struct taken *one = receiver(IBV_QPT_RC, srq, (struct mlx4d_qp_attr){});
	struct taken *ends[] = {
		one, receiver(IBV_QPT_RC, srq, (struct mlx4d_qp_attr){ .srq = one->attr.srq }),
	};

	for (uint64_t id = 0; id < ROUNDS;) {
		uint64_t kept_id = id++;
		int keeper = random_below(2);

		offer_and_fill(ends[keeper], kept_id);
		for (int left = 1 + random_below(2 * DEPTH); left; left--, id++) {
			offer_and_fill(ends[!keeper], id);
			taken_wc(ends[!keeper]->attr.recv_cq, id, IBV_WC_SUCCESS);
		}
		taken_wc(ends[keeper]->attr.recv_cq, kept_id, IBV_WC_SUCCESS);
		verify_all();
	}
}
