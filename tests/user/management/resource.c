// SPDX-License-Identifier: GPL-2.0
/* rdma resource show -dd, against what the library knows of the same objects. */
#include <infiniband/mlx4dv.h>

#include "tool.h"

#define RECEIVES	5
#define SENDS		3
#define REGION_PAGES	5
#define HASH_KEY_BYTES	40
/* What ib_core's MAD layer keeps posted on QP1 */
#define MAD_RECEIVES	512

/* The driver's own values begin on a line of their own. */
static char *details(const char *kind, const char *filter, unsigned int value)
{
	char *output = output_of("rdma -dd resource show %s %s %u", kind, filter, value);
	char *own = strchr(output, '\n');

	if (!own)
		fail("nothing of the driver's is in: %s", output);
	return own;
}

static struct mlx4dv_cq direct_cq(struct ibv_cq *cq)
{
	struct mlx4dv_cq direct = {};
	struct mlx4dv_obj objects = { .cq = { cq, &direct } };

	CHECK_EQ(mlx4dv_init_obj(&objects, MLX4DV_OBJ_CQ), 0);
	return direct;
}

TEST(resource_shows_a_programs_qp_and_cq)
{
	struct ibv_cq *cq = cq_new(100);
	struct end *end = pair_connected(SHAPE(.send_cq = cq, .recv_cq = cq));
	struct mlx4dv_qp direct = {};
	struct mlx4dv_obj objects = { .qp = { end->qp, &direct } };
	char *shown;

	CHECK_EQ(mlx4dv_init_obj(&objects, MLX4DV_OBJ_QP), 0);
	for (int i = 0; i < SENDS; i++)
		post_and_wait(end, request(end, IBV_WR_RDMA_WRITE, 0, 0));
	for (int i = 0; i < RECEIVES; i++)
		post_receive(end, 0, 1);

	shown = details("qp", "lqpn", end->qp->qp_num);
	CHECK_EQ(value_of(shown, "drv_qpn"), end->qp->qp_num);
	CHECK_EQ(value_of(shown, "drv_send_cqn"), direct_cq(cq).cqn);
	CHECK_EQ(value_of(shown, "drv_sq_slots"), direct.sq.wqe_cnt);
	CHECK_EQ(value_of(shown, "drv_sq_stride"), 1 << direct.sq.wqe_shift);
	CHECK_EQ(value_of(shown, "drv_rq_slots"), direct.rq.wqe_cnt);
	CHECK_EQ(value_of(shown, "drv_rq_stride"), 1 << direct.rq.wqe_shift);
	CHECK_EQ(value_of(shown, "drv_rq_posted"), RECEIVES);
	CHECK(!has_value(shown, "drv_sq_posted") && !has_value(shown, "drv_srqn"));

	shown = details("cq", "pid", getpid());
	CHECK_EQ(value_of(shown, "drv_cqn"), direct_cq(cq).cqn);
	CHECK_EQ(value_of(shown, "drv_slots"), direct_cq(cq).cqe_cnt);
	CHECK_EQ(value_of(shown, "drv_stride"), direct_cq(cq).cqe_size);
	CHECK_EQ(value_of(shown, "drv_polled"), SENDS);
}

TEST(resource_shows_an_srq)
{
	struct ibv_srq *srq = srq_new(20, 1);
	struct end *end = end_new(SHAPE(.srq = srq));
	struct mlx4dv_srq direct = {};
	struct mlx4dv_obj objects = { .srq = { srq, &direct } };
	char *shown;

	CHECK_EQ(mlx4dv_init_obj(&objects, MLX4DV_OBJ_SRQ), 0);
	for (int i = 0; i < RECEIVES; i++)
		post_receive(end, 0, 1);

	shown = details("srq", "pid", getpid());
	CHECK_EQ(value_of(shown, "drv_slots"), 32);
	CHECK_EQ(value_of(shown, "drv_stride"), 1 << direct.wqe_shift);
	CHECK_EQ(value_of(shown, "drv_posted"), RECEIVES);
	CHECK_EQ(value_of(shown, "drv_srqn"),
		 value_of(details("qp", "lqpn", end->qp->qp_num), "drv_srqn"));
}

static struct ibv_qp *rss_qp_on_one_queue(void)
{
	struct ibv_wq_init_attr queue = {
		.wq_type = IBV_WQT_RQ, .max_wr = 1, .max_sge = 1, .pd = dev.pd, .cq = cq_new(1),
	};
	struct ibv_wq *wq = keep(WQ, ibv_create_wq(dev.context, &queue));
	struct ibv_rwq_ind_table_init_attr table = { .ind_tbl = &wq };
	uint8_t key[HASH_KEY_BYTES] = {};
	struct ibv_qp_init_attr_ex init = {
		.qp_type = IBV_QPT_RAW_PACKET,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_IND_TABLE |
			     IBV_QP_INIT_ATTR_RX_HASH,
		.pd = dev.pd,
		.rwq_ind_tbl = keep(TABLE, ibv_create_rwq_ind_table(dev.context, &table)),
		.rx_hash_conf = {
			IBV_RX_HASH_FUNC_TOEPLITZ, sizeof(key), key,
			IBV_RX_HASH_SRC_IPV4 | IBV_RX_HASH_DST_IPV4,
		},
	};

	return keep(QP, ibv_create_qp_ex(dev.context, &init));
}

/* The core ends the listing at the first QP whose query fails. */
ETH_TEST(ethernet_resource_shows_an_rss_qp_and_those_after_it)
{
	struct ibv_qp_attr init = { .qp_state = IBV_QPS_INIT, .port_num = dev.port };
	struct ibv_qp *rss = rss_qp_on_one_queue();
	struct end *later = end_new(SHAPE());

	CHECK_EQ(ibv_modify_qp(rss, &init, IBV_QP_STATE | IBV_QP_PORT), 0);
	CHECK(strstr(output_of("rdma resource show qp lqpn %u", rss->qp_num), "state INIT"));
	CHECK_EQ(value_of(details("qp", "lqpn", rss->qp_num), "drv_qpn"), rss->qp_num);
	CHECK_EQ(value_of(details("qp", "lqpn", later->qp->qp_num), "drv_qpn"), later->qp->qp_num);
}

TEST(resource_shows_a_regions_entry_only_to_an_administrator)
{
	size_t bytes = REGION_PAGES * dev.page_size;
	struct ibv_mr *mr = keep(MR, ibv_reg_mr(dev.pd, pages_new(bytes), bytes, ALL_RIGHTS));
	char *shown = details("mr", "pid", getpid());

	CHECK_EQ(value_of(shown, "drv_mpt"), (mr->lkey >> 8) % (1 << 19));
	CHECK(value_of(shown, "drv_page_size") >= (long long)dev.page_size);
	CHECK(value_of(shown, "drv_page_size") * value_of(shown, "drv_mtt_slots") >=
	      (long long)bytes);

	shown = output_of("setpriv --reuid 65534 rdma -dd resource show mr pid %d", getpid());
	CHECK(has_value(shown, "drv_mtt") && !has_value(shown, "drv_mpt"));
}

TEST(resource_shows_the_rings_of_the_kernels_qp)
{
	uint64_t deadline = wait_begin();
	long long receives, sends;

	/* A MAD may be on its way. */
	do {
		char *shown = details("qp", "lqpn", 1);

		wait_more(deadline, "QP1 with all its receives, and no send");
		receives = value_of(shown, "drv_rq_posted") - value_of(shown, "drv_rq_completed");
		sends = value_of(shown, "drv_sq_posted") - value_of(shown, "drv_sq_completed");
	} while (receives != MAD_RECEIVES || sends);
}
