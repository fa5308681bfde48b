// SPDX-License-Identifier: GPL-2.0
/*
 * The counters that rdma statistic binds QPs to. The card takes a QP's counter
 * on the way to RTR and keeps it until the QP is reset, and so does the driver.
 */
#include "verbs/qp.h"

static u64 *traffic_of(struct rdma_counter *counter)
{
	return &counter->stats->value[counter->stats->num_counters - MLX4R_TRAFFIC_COUNTS];
}

/* The core adds these to the port's, place by place. The card has errors only for ports. */
static struct rdma_hw_stats *mlx4r_alloc_stats(struct rdma_counter *counter)
{
	struct rdma_hw_stats *stats = mlx4r_alloc_port_counters(counter->device, counter->port);

	if (stats)
		bitmap_set(stats->is_disabled, 0, stats->num_counters - MLX4R_TRAFFIC_COUNTS);
	return stats;
}

/* The core asks again for each of a port's values. */
static int mlx4r_update_stats(struct rdma_counter *counter)
{
	struct rdma_hw_stats *stats = counter->stats;
	int err;

	if (stats->timestamp && time_is_after_jiffies(stats->timestamp + stats->lifespan))
		return 0;

	err = mlx4r_counter_read(to_mlx4r_dev(counter->device), counter->id, traffic_of(counter));
	if (!err)
		stats->timestamp = jiffies;
	return err;
}

static bool can_be_counted(const struct mlx4r_qp *qp, u32 port)
{
	/* The traffic of an RSS QP is that of its work queues. */
	if (qp->eth.rss || qp->settings.state > IB_QPS_INIT)
		return false;
	/* The card would take the multicast of others on its counter for its own. */
	return !qp->blocks_own_multicast ||
	       !mlx4r_port_is_ethernet(to_mlx4r_dev(qp->ibqp.device), port);
}

static int mlx4r_bind_counter(struct rdma_counter *counter, BEFORE_COUNTER_PORT(struct ib_qp *ibqp))
{
	struct mlx4r_qp *qp = to_mlx4r_qp(ibqp);
	u32 index;
	int err;

	guard(mutex)(&qp->mutex);
	/* The core looks with no lock, so two threads can both get here. */
	if (ibqp->counter)
		return -EINVAL;
	if (!can_be_counted(qp, counter->port))
		return -EOPNOTSUPP;

	/* The id is the card's index. mlx4_core has taken index 0 for itself. */
	if (!counter->id) {
		err = mlx4r_counter_lend(to_mlx4r_dev(ibqp->device), counter->port, &index);
		if (err)
			return err;
		counter->id = index;
	}
	ibqp->counter = counter;
	return 0;
}

/* Destroying a QP comes this way too, and heeds no refusal. */
static int mlx4r_unbind_counter(BEFORE_COUNTER_PORT(struct ib_qp *ibqp))
{
	guard(mutex)(&to_mlx4r_qp(ibqp)->mutex);
	ibqp->counter = NULL;
	return 0;
}

static int mlx4r_dealloc_counter(struct rdma_counter *counter)
{
	mlx4r_counter_take_back(to_mlx4r_dev(counter->device), counter->port, counter->id,
				traffic_of(counter));
	return 0;
}

void mlx4r_qp_counter_take(struct mlx4r_qp *qp, u32 port)
{
	const struct rdma_counter *counter = qp->ibqp.counter;

	lockdep_assert_held(&qp->mutex);
	/* The QP may have changed its port since it was bound. */
	if (!counter || counter->port != port)
		return;

	mlx4r_counter_hold(to_mlx4r_dev(qp->ibqp.device), port, counter->id);
	qp->counter = counter->id;
	qp->counter_port = port;
}

void mlx4r_qp_counter_drop(struct mlx4r_qp *qp)
{
	if (qp->counter != NO_COUNTER)
		mlx4r_counter_release(to_mlx4r_dev(qp->ibqp.device), qp->counter_port, qp->counter);
	qp->counter = NO_COUNTER;
}

const struct ib_device_ops mlx4r_qp_counter_ops = {
	.counter_alloc_stats = mlx4r_alloc_stats,
	.counter_update_stats = mlx4r_update_stats,
	.counter_bind_qp = mlx4r_bind_counter,
	.counter_unbind_qp = mlx4r_unbind_counter,
	.counter_dealloc = mlx4r_dealloc_counter,
};
