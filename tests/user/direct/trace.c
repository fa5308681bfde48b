// SPDX-License-Identifier: GPL-2.0
/*
 * Posts the same requests through the provider and then through the library, on the same QP and
 * buffers. Marks in the model's trace tell the scenario "direct" which WQEs must be equal.
 */
#include "lib/model.h"
#include "taken.h"

#define LISTS		40
#define LONGEST_LIST	3
#define MOST_SGES	4
#define SEED		18

static struct ibv_send_wr *draw_request(struct end *end)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_SEND, IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_WRITE_WITH_IMM,
		IBV_WR_RDMA_READ, IBV_WR_ATOMIC_CMP_AND_SWP, IBV_WR_ATOMIC_FETCH_AND_ADD,
	};
	enum ibv_qp_type type = end->qp->qp_type;
	size_t choice = random_below(type == IBV_QPT_UD ? 2 : type == IBV_QPT_UC ? 4 : 7);
	struct ibv_send_wr *wr = request(end, opcodes[choice], 0, sizeof(uint64_t));

	wr->imm_data = random_word();
	wr->send_flags = (random_below(2) ? IBV_SEND_FENCE : 0) |
			 (random_below(2) ? IBV_SEND_SOLICITED : 0) |
			 (choice < 4 && random_below(3) ? IBV_SEND_INLINE : 0);
	if (choice > 4) {
		wr->wr.atomic.compare_add = random_word();
		wr->wr.atomic.swap = random_word();
		return wr;
	}

	wr->num_sge = random_below(MOST_SGES + 1);
	if (wr->num_sge)
		deal_pieces(end, wr->sg_list, wr->num_sge,
			    MOST_SGES + random_below(2 * MAX_INLINE));
	return wr;
}

static bool is_received(const struct ibv_send_wr *wr)
{
	return wr->opcode == IBV_WR_SEND || wr->opcode == IBV_WR_SEND_WITH_IMM ||
	       wr->opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
}

/* Messages land in @inbox, so that they change no byte that a later request has inline. */
static void post_receive_for(struct end *end, struct taken *taken, const struct buffer *inbox)
{
	int count = 1 + random_below(MOST_SGES - 1);
	struct ibv_sge list[MOST_SGES];

	for (int i = 0; i < count; i++)
		list[i] = buffer_sge(inbox, random_below(KIB), KIB + random_below(KIB));
	if (!taken)
		post_scatter(end, list, count);
	else if (end->srq)
		CHECK_EQ(mlx4d_post_srq_recv(taken->attr.srq, 0, list, count, 0), 0);
	else
		CHECK_EQ(mlx4d_post_recv(taken->qp, 0, list, count, 0), 0);
}

static void run_list(struct end *end, struct taken *taken, const struct buffer *inbox)
{
	struct ibv_send_wr *first = NULL, **link = &first, *last = NULL;
	int receives = 0;

	for (size_t left = random_below(2) ? 1 : LONGEST_LIST; left; left--) {
		last = draw_request(end);
		*link = last;
		link = &last->next;
		if (is_received(last)) {
			post_receive_for(end, taken, inbox);
			receives++;
		}
	}
	last->send_flags |= IBV_SEND_SIGNALED;

	if (taken) {
		taken_post(taken, first);
		taken_wc(taken->attr.send_cq, last->wr_id, IBV_WC_SUCCESS);
	} else {
		post(end, first);
		expect_sent(end, last);
	}
	while (receives--)
		if (taken)
			taken_wc(taken->attr.recv_cq, 0, IBV_WC_SUCCESS);
		else
			CHECK_EQ(next_completion(end->recv_cq).status, IBV_WC_SUCCESS);
}

/* A ring's old bytes show in a WQE's padding, so each pass starts from zeros. */
static void clear_rings(struct ibv_qp *qp)
{
	struct mlx4dv_qp dv = {};
	struct mlx4dv_obj object = { .qp = { qp, &dv } };

	CHECK_EQ(mlx4dv_init_obj(&object, MLX4DV_OBJ_QP), 0);
	memset(dv.buf.buf, 0, dv.buf.length);
}

static void run_pass(struct end *end, bool direct, const struct buffer *inbox, const char *name)
{
	struct taken *taken = NULL;

	move_to(end, IBV_QPS_RESET);
	clear_rings(end->qp);
	raise_to(end, IBV_QPS_RTS);
	if (direct)
		taken = take(end, (struct mlx4d_qp_attr){ .bf = mlx4d_alloc_bf(dev.context) });

	random_seed(SEED);
	scramble(end->buffer, 0, end->buffer->len);
	model_ask("trace mark %s-%s-%u", direct ? "library" : "provider", name, end->qp->qp_num);
	for (int i = 0; i < LISTS; i++)
		run_list(end, taken, inbox);
	accept_bytes(end->buffer, 0, end->buffer->len);
}

static struct end *looped_end(enum ibv_qp_type type, struct ibv_srq *srq)
{
	struct end *end = end_new(SMALL(.type = type, .srq = srq, .cap.max_send_sge = MOST_SGES,
					.cap.max_recv_sge = MOST_SGES,
					.cap.max_inline_data = 2 * MAX_INLINE + MOST_SGES));

	aim(end, end);
	return end;
}

TEST(trace_has_the_same_requests_twice)
{
	static const struct { enum ibv_qp_type type; const char *name; } kinds[] = {
		{ IBV_QPT_RC, "rc" }, { IBV_QPT_UC, "uc" }, { IBV_QPT_UD, "ud" },
	};
	struct buffer *inbox = buffer_new(dev.pd, 4 * KIB, ALL_RIGHTS);

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		struct end *end = looped_end(kinds[i].type, NULL);

		run_pass(end, false, inbox, kinds[i].name);
		run_pass(end, true, inbox, kinds[i].name);
	}
	/* An SRQ cannot be reset, so this takes two QPs, and only the receive WQEs are alike. */
	for (int direct = 0; direct < 2; direct++)
		run_pass(looped_end(IBV_QPT_UC, srq_new(LONGEST_LIST, MOST_SGES - 1)), direct,
			 inbox, "srq");
	accept_bytes(inbox, 0, inbox->len);
}
