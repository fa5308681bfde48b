// SPDX-License-Identifier: GPL-2.0
/* Allocates the HCA's packet and byte counters, and sums them for each port. */
#include <linux/mlx4/cmd.h>

#include "port/port.h"

/* Bound counters leave this many to the ports, and to QPs that block multicast loopback. */
#define RESERVED_COUNTERS	32

/* An Ethernet port gets its own default counter, so that it does not count mlx4_en's traffic. */
void mlx4r_counter_pools_init(struct mlx4r_dev *dev)
{
	u32 port, index;

	rdma_for_each_port(&dev->ibdev, port) {
		struct mlx4r_counter_pool *pool = &mlx4r_port(dev, port)->counters;

		mutex_init(&pool->mutex);
		pool->default_counter = mlx4_get_default_counter_index(dev->mdev, port);
		if (mlx4r_port_is_eth(dev, port) && !mlx4r_counter_alloc(dev, port, &index))
			pool->default_counter = index;
	}
}

void mlx4r_counter_pools_cleanup(struct mlx4r_dev *dev)
{
	u32 port, index;

	rdma_for_each_port(&dev->ibdev, port) {
		struct mlx4r_counter_pool *pool = &mlx4r_port(dev, port)->counters;

		for_each_set_bit(index, pool->allocated, MLX4R_MAX_COUNTERS)
			mlx4_counter_free(dev->mdev, index);
	}
}

int mlx4r_counter_alloc(struct mlx4r_dev *dev, u32 port, u32 *index)
{
	struct mlx4r_counter_pool *pool = &mlx4r_port(dev, port)->counters;
	int err;

	err = mlx4_counter_alloc(dev->mdev, index, MLX4_RES_USAGE_DRIVER);
	if (err)
		return err;
	if (*index >= MLX4R_MAX_COUNTERS) {
		mlx4_counter_free(dev->mdev, *index);
		return -ENOSPC;
	}

	guard(mutex)(&pool->mutex);
	__set_bit(*index, pool->allocated);
	pool->refcount[*index] = 1;
	return 0;
}

void mlx4r_counter_get(struct mlx4r_dev *dev, u32 port, u32 index)
{
	struct mlx4r_counter_pool *pool = &mlx4r_port(dev, port)->counters;

	guard(mutex)(&pool->mutex);
	pool->refcount[index]++;
}

/* A freed counter's values stay in the port's sums, which must never decrease. */
void mlx4r_counter_put(struct mlx4r_dev *dev, u32 port, u32 index)
{
	struct mlx4r_counter_pool *pool = &mlx4r_port(dev, port)->counters;

	guard(mutex)(&pool->mutex);
	if (--pool->refcount[index])
		return;

	mlx4_get_counter_stats(dev->mdev, index, &pool->freed_sum, false);
	__clear_bit(index, pool->allocated);
	mlx4_counter_free(dev->mdev, index);
}

static u32 num_bound_counters(const struct mlx4r_dev *dev)
{
	u32 count = 0;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(dev->ports); i++)
		count += bitmap_weight(dev->ports[i].counters.bound, MLX4R_MAX_COUNTERS);
	return count;
}

int mlx4r_bound_counter_alloc(struct mlx4r_dev *dev, u32 port, u32 *index)
{
	struct mlx4r_counter_pool *pool = &mlx4r_port(dev, port)->counters;
	int err;

	if (num_bound_counters(dev) + RESERVED_COUNTERS >= dev->mdev->caps.max_counters)
		return -ENOSPC;

	err = mlx4r_counter_alloc(dev, port, index);
	if (err)
		return err;

	guard(mutex)(&pool->mutex);
	__set_bit(*index, pool->bound);
	return 0;
}

/* A QP context may still name the counter. What it counts from now on goes to the port. */
void mlx4r_bound_counter_free(struct mlx4r_dev *dev, u32 port, u32 index, const u64 *reported)
{
	struct mlx4r_counter_pool *pool = &mlx4r_port(dev, port)->counters;
	int i;

	mutex_lock(&pool->mutex);
	__clear_bit(index, pool->bound);
	for (i = 0; i < MLX4R_COUNTER_VALUES; i++)
		pool->bound_history[i] += reported[i];
	mutex_unlock(&pool->mutex);
	mlx4r_counter_put(dev, port, index);
}

static int sum_counters(struct mlx4r_dev *dev, struct mlx4r_counter_pool *pool, bool with_bound,
			struct mlx4_counter *sum)
{
	int err = 0;
	u32 index;

	lockdep_assert_held(&pool->mutex);
	*sum = pool->freed_sum;
	if (pool->default_counter >= 0 && !test_bit((u8)pool->default_counter, pool->allocated))
		err = mlx4_get_counter_stats(dev->mdev, pool->default_counter, sum, false);
	for_each_set_bit(index, pool->allocated, MLX4R_MAX_COUNTERS)
		if (with_bound || !test_bit(index, pool->bound))
			err = err ?: mlx4_get_counter_stats(dev->mdev, index, sum, false);
	return err;
}

static void decode_counter(const struct mlx4_counter *counter, u64 *values)
{
	values[MLX4R_RX_PACKETS] = be64_to_cpu(counter->rx_frames);
	values[MLX4R_RX_BYTES] = be64_to_cpu(counter->rx_bytes);
	values[MLX4R_TX_PACKETS] = be64_to_cpu(counter->tx_frames);
	values[MLX4R_TX_BYTES] = be64_to_cpu(counter->tx_bytes);
}

int mlx4r_counter_read(struct mlx4r_dev *dev, u32 index, u64 *values)
{
	struct mlx4_counter counter = {};
	int err = mlx4_get_counter_stats(dev->mdev, index, &counter, false);

	if (!err)
		decode_counter(&counter, values);
	return err;
}

int mlx4r_port_counters_read(struct mlx4r_dev *dev, u32 port, u64 *values)
{
	struct mlx4r_counter_pool *pool = &mlx4r_port(dev, port)->counters;
	struct mlx4_counter sum;
	int err, i;

	guard(mutex)(&pool->mutex);
	err = sum_counters(dev, pool, false, &sum);
	if (err)
		return err;

	decode_counter(&sum, values);
	for (i = 0; i < MLX4R_COUNTER_VALUES; i++)
		values[i] -= pool->bound_history[i];
	return 0;
}

int mlx4r_port_counters_sum(struct mlx4r_dev *dev, u32 port, struct mlx4_counter *sum)
{
	struct mlx4r_counter_pool *pool = &mlx4r_port(dev, port)->counters;

	guard(mutex)(&pool->mutex);
	return sum_counters(dev, pool, true, sum);
}
