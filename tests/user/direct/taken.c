// SPDX-License-Identifier: GPL-2.0
/* The fixture of the tests of mlx4-direct. */
#include "lib/model.h"
#include "taken.h"

void *granted(void *object)
{
	if (!object)
		fail("%s", mlx4d_last_error());
	return object;
}

struct taken *take(struct end *end, struct mlx4d_qp_attr attr)
{
	struct taken *taken = zalloc(sizeof(*taken));

	attr.send_cq = attr.send_cq ?: granted(mlx4d_take_cq(end->send_cq));
	if (!attr.recv_cq)
		attr.recv_cq = end->recv_cq == end->send_cq ? attr.send_cq :
							      granted(mlx4d_take_cq(end->recv_cq));
	if (end->srq && !attr.srq)
		attr.srq = granted(mlx4d_take_srq(end->srq));

	taken->end = end;
	taken->attr = attr;
	taken->qp = granted(mlx4d_take_qp(end->qp, &attr));
	if (end->qp->qp_type == IBV_QPT_UD)
		CHECK_EQ(mlx4d_init_dest(&taken->dest, dev.pd, &end->attr.ah_attr,
					 end->attr.dest_qp_num, end->peer->attr.qkey), 0);
	return taken;
}

struct taken *taken_pair(enum ibv_qp_type type, uint32_t max_inline, uint32_t max_sge)
{
	struct end *end = end_new(SMALL(.type = type, .cap.max_inline_data = max_inline,
					.cap.max_send_sge = max_sge, .cap.max_recv_sge = max_sge));

	connect_pair(pair_of(end, end_new(SHAPE(.type = type))));
	return take(end, (struct mlx4d_qp_attr){ .bf = mlx4d_alloc_bf(dev.context),
						 .max_inline_data = max_inline });
}

struct mlx4d_send_wr translate(const struct taken *taken, const struct ibv_send_wr *wr)
{
	static const enum mlx4d_opcode opcodes[] = {
		[IBV_WR_SEND] = MLX4D_SEND,
		[IBV_WR_SEND_WITH_IMM] = MLX4D_SEND_WITH_IMM,
		[IBV_WR_RDMA_WRITE] = MLX4D_RDMA_WRITE,
		[IBV_WR_RDMA_WRITE_WITH_IMM] = MLX4D_RDMA_WRITE_WITH_IMM,
		[IBV_WR_RDMA_READ] = MLX4D_RDMA_READ,
		[IBV_WR_ATOMIC_CMP_AND_SWP] = MLX4D_ATOMIC_CMP_AND_SWP,
		[IBV_WR_ATOMIC_FETCH_AND_ADD] = MLX4D_ATOMIC_FETCH_AND_ADD,
	};
	bool atomic = mlx4d_is_atomic(opcodes[wr->opcode]);

	return (struct mlx4d_send_wr){
		.wr_id = wr->wr_id,
		.opcode = opcodes[wr->opcode],
		.flags = wr->send_flags | (wr->next ? MLX4D_MORE : 0),
		.sg_list = wr->sg_list,
		.num_sge = wr->num_sge,
		.imm_data = wr->imm_data,
		.remote_addr = atomic ? wr->wr.atomic.remote_addr : wr->wr.rdma.remote_addr,
		.rkey = atomic ? wr->wr.atomic.rkey : wr->wr.rdma.rkey,
		.compare_add = wr->wr.atomic.compare_add,
		.swap = wr->wr.atomic.swap,
		.dest = taken->end->qp->qp_type == IBV_QPT_UD ? &taken->dest : NULL,
	};
}

void taken_post(struct taken *taken, const struct ibv_send_wr *wr)
{
	for (; wr; wr = wr->next) {
		const struct mlx4d_send_wr direct = translate(taken, wr);

		CHECK_EQ(mlx4d_post_send(taken->qp, &direct), 0);
	}
}

struct mlx4d_wc taken_wc(struct mlx4d_cq *cq, uint64_t id, enum ibv_wc_status status)
{
	uint64_t deadline = wait_begin();
	struct mlx4d_wc wc;

	while (!mlx4d_poll_cq(cq, 1, &wc))
		wait_more(deadline, "a completion");
	CHECK_EQ(mlx4d_wc_status(&wc), status);
	CHECK_EQ(wc.wr_id, id);
	return wc;
}

struct mlx4d_wc taken_post_and_wait(struct taken *taken, const struct ibv_send_wr *wr,
				    enum ibv_wc_opcode opcode)
{
	struct mlx4d_wc wc;

	taken_post(taken, wr);
	while (wr->next)
		wr = wr->next;
	wc = taken_wc(taken->attr.send_cq, wr->wr_id, IBV_WC_SUCCESS);
	CHECK(wc.qp == taken->qp && mlx4d_wc_is_send(&wc) && !mlx4d_wc_has_imm(&wc));
	CHECK_EQ(mlx4d_wc_opcode(&wc), opcode);
	CHECK_EQ(mlx4d_wc_vendor_err(&wc), 0);
	return wc;
}

void expect_refusal(bool failed, int error, const char *words)
{
	int got = errno;

	if (!failed)
		fail("not refused; expected '%s'", words);
	if (got != error || !strstr(mlx4d_last_error(), words))
		fail("refused with %d, '%s'; expected %d, '%s'", got, mlx4d_last_error(), error,
		     words);
}

long model_counter(const char *name)
{
	return atol(model_ask("counter %s", name));
}
