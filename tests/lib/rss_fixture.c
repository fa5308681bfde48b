// SPDX-License-Identifier: GPL-2.0
/* Builds WQs, their indirection table and an RSS QP. */
#include <infiniband/mlx4dv.h>

#include "packet.h"

struct ibv_device_attr_ex require_rss(void)
{
	struct ibv_device_attr_ex attr;

	CHECK_EQ(ibv_query_device_ex(dev.context, NULL, &attr), 0);
	if (!ibv_is_qpt_supported(attr.rss_caps.supported_qpts, IBV_QPT_RAW_PACKET))
		skip("the device has no RSS");
	return attr;
}

void reserve_wq_numbers(uint8_t log_count)
{
	CHECK_EQ(mlx4dv_set_context_attr(dev.context, MLX4DV_SET_CTX_ATTR_LOG_WQS_RANGE_SZ,
					 &log_count), 0);
}

int try_wq_state(struct ibv_wq *wq, enum ibv_wq_state state)
{
	struct ibv_wq_attr attr = { .attr_mask = IBV_WQ_ATTR_STATE, .wq_state = state };

	return ibv_modify_wq(wq, &attr);
}

struct ibv_rwq_ind_table *try_table(struct ibv_wq **wqs, uint32_t log_count)
{
	struct ibv_rwq_ind_table_init_attr init = { .log_ind_tbl_size = log_count, .ind_tbl = wqs };

	return ibv_create_rwq_ind_table(dev.context, &init);
}

struct rss_fixture *rss_fixture_new(uint32_t wq_flags)
{
	struct rss_fixture *rss = zalloc(sizeof(*rss));

	require_rss();
	reserve_wq_numbers(LOG_QUEUES);
	for (int i = 0; i < QUEUES; i++) {
		rss->queues[i] = inbox_with_wq(wq_flags);
		rss->wqs[i] = rss->queues[i]->wq;
		CHECK_EQ(try_wq_state(rss->wqs[i], IBV_WQS_RDY), 0);
		inbox_fill(rss->queues[i]);
	}
	rss->table = keep(TABLE, try_table(rss->wqs, LOG_QUEUES));
	for (size_t i = 0; i < HASH_KEY_BYTES; i++)
		rss->key[i] = random_word();
	return rss;
}

struct ibv_qp_init_attr_ex rss_request(struct rss_fixture *rss, uint64_t fields)
{
	return (struct ibv_qp_init_attr_ex){
		.qp_type = IBV_QPT_RAW_PACKET,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_IND_TABLE |
			     IBV_QP_INIT_ATTR_RX_HASH,
		.pd = dev.pd,
		.rwq_ind_tbl = rss->table,
		.rx_hash_conf = { IBV_RX_HASH_FUNC_TOEPLITZ, HASH_KEY_BYTES, rss->key, fields },
	};
}

int try_rss_start(struct ibv_qp *qp, int port)
{
	struct ibv_qp_attr init = { .qp_state = IBV_QPS_INIT, .port_num = port };
	struct ibv_qp_attr ready = { .qp_state = IBV_QPS_RTR };

	return ibv_modify_qp(qp, &init, IBV_QP_STATE | IBV_QP_PORT) ?:
	       ibv_modify_qp(qp, &ready, IBV_QP_STATE);
}

struct ibv_qp *rss_qp_new(struct rss_fixture *rss, uint64_t fields)
{
	struct ibv_qp_init_attr_ex init = rss_request(rss, fields);
	struct ibv_qp *qp = keep(QP, ibv_create_qp_ex(dev.context, &init));

	CHECK_EQ(try_rss_start(qp, dev.port), 0);
	return qp;
}
