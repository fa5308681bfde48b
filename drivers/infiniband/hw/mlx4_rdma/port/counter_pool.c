// SPDX-License-Identifier: GPL-2.0
/* Shares out the card's counters of packets and bytes, and adds them up for each port. */
#include <linux/mlx4/cmd.h>

#include "mlx4_rdma.h"

/* Statistics leave these to the ports, and to QPs that cannot do without one. */
#define SPARE_COUNTERS	32

/* An Ethernet port gets a counter of its own, so that it does not count mlx4_en's traffic. */
void mlx4r_traffic_start(struct mlx4r_dev *dev)
{
	u32 port, index;

	rdma_for_each_port(&dev->ibdev, port) {
		struct mlx4r_traffic *traffic = &mlx4r_port(dev, port)->traffic;

		mutex_init(&traffic->mutex);
		traffic->counter = mlx4_get_default_counter_index(dev->core, port);
		if (mlx4r_port_is_ethernet(dev, port) && !mlx4r_counter_claim(dev, port, &index))
			traffic->counter = index;
	}
}

void mlx4r_traffic_stop(struct mlx4r_dev *dev)
{
	u32 port, index;

	rdma_for_each_port(&dev->ibdev, port)
		for_each_set_bit(index, mlx4r_port(dev, port)->traffic.claimed, MLX4R_COUNTERS)
			mlx4_counter_free(dev->core, index);
}

int mlx4r_counter_claim(struct mlx4r_dev *dev, u32 port, u32 *index)
{
	struct mlx4r_traffic *traffic = &mlx4r_port(dev, port)->traffic;
	int err;

	err = mlx4_counter_alloc(dev->core, index, MLX4_RES_USAGE_DRIVER);
	if (err)
		return err;
	if (*index >= MLX4R_COUNTERS) {
		mlx4_counter_free(dev->core, *index);
		return -ENOSPC;
	}

	guard(mutex)(&traffic->mutex);
	__set_bit(*index, traffic->claimed);
	traffic->holders[*index] = 1;
	return 0;
}

void mlx4r_counter_hold(struct mlx4r_dev *dev, u32 port, u32 index)
{
	struct mlx4r_traffic *traffic = &mlx4r_port(dev, port)->traffic;

	guard(mutex)(&traffic->mutex);
	traffic->holders[index]++;
}

/* What the counter has seen stays in the port's sums, which must never go back. */
void mlx4r_counter_release(struct mlx4r_dev *dev, u32 port, u32 index)
{
	struct mlx4r_traffic *traffic = &mlx4r_port(dev, port)->traffic;

	guard(mutex)(&traffic->mutex);
	if (--traffic->holders[index])
		return;

	mlx4_get_counter_stats(dev->core, index, &traffic->released, false);
	__clear_bit(index, traffic->claimed);
	mlx4_counter_free(dev->core, index);
}

static u32 counters_lent(const struct mlx4r_dev *dev)
{
	u32 count = 0;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(dev->ports); i++)
		count += bitmap_weight(dev->ports[i].traffic.in_core, MLX4R_COUNTERS);
	return count;
}

int mlx4r_counter_lend(struct mlx4r_dev *dev, u32 port, u32 *index)
{
	struct mlx4r_traffic *traffic = &mlx4r_port(dev, port)->traffic;
	int err;

	if (counters_lent(dev) + SPARE_COUNTERS >= dev->core->caps.max_counters)
		return -ENOSPC;

	err = mlx4r_counter_claim(dev, port, index);
	if (err)
		return err;

	guard(mutex)(&traffic->mutex);
	__set_bit(*index, traffic->in_core);
	return 0;
}

/* A QP may hold the counter for longer, and what that still counts is then the port's. */
void mlx4r_counter_take_back(struct mlx4r_dev *dev, u32 port, u32 index, const u64 *seen)
{
	struct mlx4r_traffic *traffic = &mlx4r_port(dev, port)->traffic;
	int i;

	mutex_lock(&traffic->mutex);
	__clear_bit(index, traffic->in_core);
	for (i = 0; i < MLX4R_TRAFFIC_COUNTS; i++)
		traffic->core_history[i] += seen[i];
	mutex_unlock(&traffic->mutex);
	mlx4r_counter_release(dev, port, index);
}

static int add_up(struct mlx4r_dev *dev, struct mlx4r_traffic *traffic, bool with_lent,
		  struct mlx4_counter *sum)
{
	int err = 0;
	u32 index;

	lockdep_assert_held(&traffic->mutex);
	*sum = traffic->released;
	if (traffic->counter >= 0 && !test_bit((u8)traffic->counter, traffic->claimed))
		err = mlx4_get_counter_stats(dev->core, traffic->counter, sum, false);
	for_each_set_bit(index, traffic->claimed, MLX4R_COUNTERS)
		if (with_lent || !test_bit(index, traffic->in_core))
			err = err ?: mlx4_get_counter_stats(dev->core, index, sum, false);
	return err;
}

static void unpack(const struct mlx4_counter *counter, u64 *counts)
{
	counts[MLX4R_RX_PACKETS] = be64_to_cpu(counter->rx_frames);
	counts[MLX4R_RX_BYTES] = be64_to_cpu(counter->rx_bytes);
	counts[MLX4R_TX_PACKETS] = be64_to_cpu(counter->tx_frames);
	counts[MLX4R_TX_BYTES] = be64_to_cpu(counter->tx_bytes);
}

int mlx4r_counter_read(struct mlx4r_dev *dev, u32 index, u64 *counts)
{
	struct mlx4_counter counter = {};
	int err = mlx4_get_counter_stats(dev->core, index, &counter, false);

	if (!err)
		unpack(&counter, counts);
	return err;
}

int mlx4r_traffic_read(struct mlx4r_dev *dev, u32 port, u64 *counts)
{
	struct mlx4r_traffic *traffic = &mlx4r_port(dev, port)->traffic;
	struct mlx4_counter sum;
	int err, i;

	guard(mutex)(&traffic->mutex);
	err = add_up(dev, traffic, false, &sum);
	if (err)
		return err;

	unpack(&sum, counts);
	for (i = 0; i < MLX4R_TRAFFIC_COUNTS; i++)
		counts[i] -= traffic->core_history[i];
	return 0;
}

int mlx4r_traffic_sum(struct mlx4r_dev *dev, u32 port, struct mlx4_counter *sum)
{
	struct mlx4r_traffic *traffic = &mlx4r_port(dev, port)->traffic;

	guard(mutex)(&traffic->mutex);
	return add_up(dev, traffic, true, sum);
}
