// SPDX-License-Identifier: GPL-2.0
/* The counters of rdma statistic, and of the files in hw_counters. */
#include "mlx4_rdma.h"

/* The order lets each set of files be one run of this list. */
#define DEVICE_ONLY	3
#define NEWER_FIRMWARE	2

static const struct rdma_stat_desc names[] = {
	{ "num_cqovf" },	/* CQs that overran */
	{ "rq_num_udsdprd" },	/* UD messages that found no receive WQE */
	{ "rq_num_ucsdprd" },	/* UC packets likewise */

	{ "rq_num_lle" }, { "sq_num_lle" },		/* local length errors */
	{ "rq_num_lqpoe" }, { "sq_num_lqpoe" },		/* local operation errors */
	{ "rq_num_lpe" }, { "sq_num_lpe" },		/* local protection errors */
	{ "rq_num_wrfe" }, { "sq_num_wrfe" },		/* flushed requests */
	{ "rq_num_rire" }, { "sq_num_rire" },		/* invalid requests */
	{ "rq_num_rae" }, { "sq_num_rae" },		/* remote access errors */
	{ "rq_num_rnr" }, { "sq_num_rnr" },		/* receiver not ready */
	{ "rq_num_oos" }, { "sq_num_oos" },		/* out of sequence */
	{ "sq_num_mwbe" }, { "sq_num_bre" },		/* failed binds; bad responses */
	{ "sq_num_tree" }, { "sq_num_rree" },		/* out of retries; of RNR retries */
	{ "sq_num_roe" },				/* remote operation errors */

	{ "rq_num_dup" }, { "sq_num_to" },		/* duplicates; timeouts */

	/* Of a port alone, and in the order of MLX4R_TRAFFIC_COUNTS */
	{ "rx_pkts" }, { "rx_bytes" }, { "tx_pkts" }, { "tx_bytes" },
};

/* Where the firmware's reply has each diagnostic counter, line for line. */
static const u32 places[] = {
	0x1a0,
	0x118,
	0x120,

	0x00, 0x04,
	0x08, 0x0c,
	0x18, 0x1c,
	0x20, 0x24,
	0x48, 0x44,
	0x50, 0x4c,
	0x68, 0x6c,
	0x100, 0x104,
	0x2c, 0x34,
	0x5c, 0x64,
	0x54,

	0x130, 0x134,
};

static_assert(ARRAY_SIZE(names) == ARRAY_SIZE(places) + MLX4R_TRAFFIC_COUNTS);

static bool has_newer_firmware(struct ib_device *ibdev)
{
	return to_mlx4r_dev(ibdev)->core->caps.flags2 & MLX4_DEV_CAP_FLAG2_DIAG_PER_PORT;
}

static struct rdma_hw_stats *mlx4r_alloc_device_counters(struct ib_device *ibdev)
{
	int count = ARRAY_SIZE(places) - (has_newer_firmware(ibdev) ? 0 : NEWER_FIRMWARE);

	return rdma_alloc_hw_stats_struct(names, count, RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

struct rdma_hw_stats *mlx4r_alloc_port_counters(struct ib_device *ibdev, u32 port)
{
	size_t first = has_newer_firmware(ibdev) ? DEVICE_ONLY : ARRAY_SIZE(places);

	return rdma_alloc_hw_stats_struct(names + first, ARRAY_SIZE(names) - first,
					  RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

/* Port 0 is the whole device, to the core and to the firmware alike. */
static int mlx4r_read_counters(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port,
			       int index)
{
	int count = stats->num_counters - (port ? MLX4R_TRAFFIC_COUNTS : 0);
	struct mlx4r_dev *dev = to_mlx4r_dev(ibdev);
	u32 values[ARRAY_SIZE(places)];
	int err = 0, i;

	if (count)
		err = mlx4_query_diag_counters(dev->core, MLX4_OP_MOD_QUERY_TRANSPORT_CI_ERRORS,
					       places + (stats->descs - names), values, count,
					       port);
	if (err)
		return err;

	/*
	 * A failed QUERY_IF_STAT reaches only a reader of a traffic counter. It must not fail the
	 * device's registration, for which @index is past the last counter.
	 */
	err = port ? mlx4r_traffic_read(dev, port, &stats->value[count]) : 0;
	if (err && index >= count && index < stats->num_counters)
		return err;

	for (i = 0; i < count; i++)
		stats->value[i] = values[i];
	return stats->num_counters;
}

const struct ib_device_ops mlx4r_counter_ops = {
	.alloc_hw_device_stats = mlx4r_alloc_device_counters,
	.alloc_hw_port_stats = mlx4r_alloc_port_counters,
	.get_hw_stats = mlx4r_read_counters,
};
