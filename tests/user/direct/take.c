// SPDX-License-Identifier: GPL-2.0
/* What the library takes, what it refuses and why, and giving it back. */
#include "taken.h"

static struct mlx4d_qp_attr with_cqs(const struct end *end)
{
	return (struct mlx4d_qp_attr){
		.send_cq = granted(mlx4d_take_cq(end->send_cq)),
		.recv_cq = granted(mlx4d_take_cq(end->recv_cq)),
	};
}

static void expect_qp_refused(const struct end *end, struct mlx4d_qp_attr attr, int error,
			      const char *words)
{
	expect_refusal(!mlx4d_take_qp(end->qp, &attr), error, words);
}

TEST(take_says_what_does_not_suit)
{
	struct end *end = pair_connected(SHAPE(.cap.max_inline_data = 100, .send_cq = cq_new(7)));
	const struct mlx4d_qp_attr good = with_cqs(end);
	struct mlx4d_qp_attr attr = good;

	attr.max_inline_data = end->cap.max_inline_data + 1;
	expect_qp_refused(end, attr, EMSGSIZE,
			  "209 inline bytes need a WQE of 261, but the QP's have 256");
	attr = good;
	attr.signal_every = end->cap.max_send_wr + 1;
	expect_qp_refused(end, attr, EINVAL,
			  "signal_every is 56, but the send queue holds only 55");
	attr.signal_every = 6;
	expect_qp_refused(end, attr, EINVAL,
			  "the send CQ holds 7 completions, but the QP may make 9");
	attr = (struct mlx4d_qp_attr){ .send_cq = good.recv_cq, .recv_cq = good.recv_cq };
	expect_qp_refused(end, attr, EINVAL, "send_cq is not");
	attr = (struct mlx4d_qp_attr){ .send_cq = good.send_cq };
	expect_qp_refused(end, attr, EINVAL, "recv_cq is not");
	attr = good;
	attr.srq = granted(mlx4d_take_srq(srq_new(1, 1)));
	expect_qp_refused(end, attr, EINVAL, "srq is not");

	attr = good;
	attr.max_inline_data = end->cap.max_inline_data;
	attr.signal_every = 7;
	taken_post_and_wait(take(end, attr), request(end, IBV_WR_RDMA_READ, 0, 0),
			    IBV_WC_RDMA_READ);
}

TEST(take_refuses_queues_that_are_in_use)
{
	struct end *a = pair_connected(SHAPE()), *b = a->peer;
	struct taken *twice = take(end_new(SHAPE(.srq = srq_new(1, 1))), (struct mlx4d_qp_attr){});
	struct end *on_srq = end_new(SHAPE(.srq = srq_new(1, 1)));

	send_message(a, 1);
	expect_qp_refused(a, with_cqs(a), EBUSY, "sends have already been posted");
	expect_qp_refused(b, with_cqs(b), EBUSY, "receives have already been posted");
	post_receive(on_srq, 0, 1);
	expect_refusal(!mlx4d_take_srq(on_srq->srq), EBUSY, "receives have already been posted");

	expect_qp_refused(twice->end, twice->attr, EBUSY, "the QP has already been taken");
	expect_refusal(!mlx4d_take_cq(twice->end->send_cq), EBUSY, "the CQ has already been taken");
	expect_refusal(!mlx4d_take_srq(twice->end->srq), EBUSY, "the SRQ has already been taken");
}

TEST(take_refuses_other_kinds_of_qp)
{
	struct mlx4dv_qp_init_attr receives_inline = { MLX4DV_QP_INIT_ATTR_MASK_INL_RECV, 64 };
	struct end *end = end_new(SHAPE());
	struct mlx4d_qp_attr attr = with_cqs(end);
	struct ibv_qp_init_attr_ex init = {
		.qp_type = IBV_QPT_RC, .send_cq = end->send_cq, .recv_cq = end->recv_cq,
		.cap = { 1, 1, 1, 1, 0 }, .comp_mask = IBV_QP_INIT_ATTR_PD, .pd = dev.pd,
	};

	end->qp = keep(QP, mlx4dv_create_qp(dev.context, &init, &receives_inline));
	expect_qp_refused(end, attr, EOPNOTSUPP, "inl_recv_sz");
	init.qp_type = IBV_QPT_RAW_PACKET;
	end->qp = keep(QP, ibv_create_qp_ex(dev.context, &init));
	expect_qp_refused(end, attr, EOPNOTSUPP, "only an RC, UC or UD QP");
}

TEST(take_refuses_a_device_of_another_provider)
{
	struct ibv_device other = { .name = "rxe0", .ibdev_path = "/sys/class/net/lo" };
	struct ibv_context context = { .device = &other };
	struct ibv_srq srq = { .context = &context };
	struct ibv_cq cq = { .context = &context };
	struct ibv_pd pd = { .context = &context };
	const struct ibv_ah_attr path = {};
	struct mlx4d_dest dest;

	expect_refusal(!mlx4d_take_cq(&cq), EOPNOTSUPP, "rxe0 is not a ConnectX");
	expect_refusal(!mlx4d_take_srq(&srq), EOPNOTSUPP, "rxe0 is not a ConnectX");
	expect_refusal(!mlx4d_alloc_bf(&context), EOPNOTSUPP, "rxe0 is not a ConnectX");
	expect_refusal(mlx4d_init_dest(&dest, &pd, &path, 1, 1), EOPNOTSUPP, "rxe0 is not");
	expect_refusal(!mlx4d_reg_dmabuf_mr(&pd, 0, 1, 0, -1, 0), EOPNOTSUPP, "rxe0 is not");
	expect_refusal(mlx4d_init_dest(&dest, dev.pd, &path, 1, 1), EINVAL, "AH on port 0");
}

TEST(take_releases_a_qp_before_what_it_uses)
{
	struct taken *a = take(end_new(SHAPE(.srq = srq_new(1, 1))), (struct mlx4d_qp_attr){});

	expect_refusal(mlx4d_release_cq(a->attr.send_cq), EBUSY, "1 QPs on the CQ");
	expect_refusal(mlx4d_release_cq(a->attr.recv_cq), EBUSY, "1 QPs on the CQ");
	expect_refusal(mlx4d_release_srq(a->attr.srq), EBUSY, "1 QPs on the SRQ");
	CHECK_EQ(mlx4d_release_qp(a->qp), 0);
	CHECK_EQ(mlx4d_release_srq(a->attr.srq), 0);
	CHECK_EQ(mlx4d_release_cq(a->attr.send_cq), 0);
	CHECK_EQ(mlx4d_release_cq(a->attr.recv_cq), 0);
}

/* The CQ is taken at each place of two laps, and the QP while it is in RESET. */
TEST(take_goes_on_where_a_cq_stands)
{
	struct end *end = end_new(SMALL());

	connect_pair(pair_of(end, end_new(SHAPE())));
	rdma(end, IBV_WR_RDMA_READ, 0, KIB);
	move_to(end, IBV_QPS_RESET);
	for (int i = 0; i < 20; i++) {
		struct taken *a = take(end, (struct mlx4d_qp_attr){});

		reconnect(end);
		scramble(end->peer->buffer, 0, KIB);
		taken_post_and_wait(a, request(end, IBV_WR_RDMA_READ, 0, KIB), IBV_WC_RDMA_READ);
		expect_copy(end->buffer, end->peer->buffer, 0, KIB);
		verify(end->buffer);
		CHECK_EQ(mlx4d_release_qp(a->qp), 0);
		CHECK_EQ(mlx4d_release_cq(a->attr.send_cq), 0);
		CHECK_EQ(mlx4d_release_cq(a->attr.recv_cq), 0);
	}
}
