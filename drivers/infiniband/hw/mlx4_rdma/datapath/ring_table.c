// SPDX-License-Identifier: GPL-2.0
/*
 * How a poller finds the work queue of a CQE. Each CQ has its own hash table, under the lock
 * that the poller holds anyway, so a lookup needs no RCU and touches nothing that CQs share.
 */
#include "datapath/datapath.h"

void mlx4r_ring_table_init(struct mlx4r_ring_table *table)
{
	*table = (struct mlx4r_ring_table) {
		.buckets = table->first_buckets,
		.shift = 32 - ilog2(ARRAY_SIZE(table->first_buckets)),
	};
}

static u32 table_bits(const struct mlx4r_ring_table *table)
{
	return 32 - table->shift;
}

static void free_buckets(struct mlx4r_ring_table *table, struct mlx4r_ring **buckets)
{
	if (buckets != table->first_buckets)
		kvfree(buckets);
}

void mlx4r_ring_table_free(struct mlx4r_ring_table *table)
{
	free_buckets(table, table->buckets);
}

static void link_ring(struct mlx4r_ring **buckets, u32 bits, struct mlx4r_ring *ring)
{
	struct mlx4r_ring **bucket = &buckets[hash_32(ring->key, bits)];

	ring->next_in_bucket = *bucket;
	*bucket = ring;
}

/* Without memory the table stays as it is, and only its chains get longer. */
static void grow_table(struct mlx4r_cq *cq, u32 bits)
{
	struct mlx4r_ring **buckets, *ring, *next;
	struct mlx4r_ring_table *table = &cq->rings;
	u32 i;

	buckets = kvcalloc(BIT(bits), sizeof(*buckets), GFP_KERNEL | __GFP_NOWARN);
	if (!buckets)
		return;

	spin_lock_irq(&cq->lock);
	if (bits > table_bits(table)) {
		for (i = 0; i < BIT(table_bits(table)); i++) {
			for (ring = table->buckets[i]; ring; ring = next) {
				next = ring->next_in_bucket;
				link_ring(buckets, bits, ring);
			}
		}
		swap(table->buckets, buckets);
		table->shift = 32 - bits;
	}
	spin_unlock_irq(&cq->lock);
	free_buckets(table, buckets);
}

static void add_ring(struct mlx4r_cq *cq, struct mlx4r_ring *ring, u32 key)
{
	struct mlx4r_ring_table *table = &cq->rings;
	u32 bits, count;

	ring->key = key;
	spin_lock_irq(&cq->lock);
	bits = table_bits(table);
	count = ++table->count;
	link_ring(table->buckets, bits, ring);
	spin_unlock_irq(&cq->lock);

	if (count > BIT(bits))
		grow_table(cq, order_base_2(count));
}

/* Taking cq->lock also waits for a poller that has found the work queue. */
static void remove_ring(struct mlx4r_cq *cq, struct mlx4r_ring *ring)
{
	struct mlx4r_ring_table *table = &cq->rings;
	struct mlx4r_ring **link;

	spin_lock_irq(&cq->lock);
	link = &table->buckets[hash_32(ring->key, table_bits(table))];
	while (*link != ring)
		link = &(*link)->next_in_bucket;
	*link = ring->next_in_bucket;
	table->count--;
	spin_unlock_irq(&cq->lock);
}

void mlx4r_add_kernel_qp(struct mlx4r_dev *dev, struct mlx4r_qp *qp)
{
	add_ring(to_mlx4r_cq(qp->ibqp.send_cq), &qp->sq, mlx4r_ring_key(qp->mqp.qpn, true));
	add_ring(to_mlx4r_cq(qp->ibqp.recv_cq), &qp->rq, mlx4r_ring_key(qp->mqp.qpn, false));

	spin_lock_irq(&dev->kernel_qps_lock);
	list_add_tail(&qp->kernel_node, &dev->kernel_qps);
	spin_unlock_irq(&dev->kernel_qps_lock);
}

void mlx4r_remove_kernel_qp(struct mlx4r_dev *dev, struct mlx4r_qp *qp)
{
	spin_lock_irq(&dev->kernel_qps_lock);
	list_del(&qp->kernel_node);
	spin_unlock_irq(&dev->kernel_qps_lock);

	remove_ring(to_mlx4r_cq(qp->ibqp.send_cq), &qp->sq);
	remove_ring(to_mlx4r_cq(qp->ibqp.recv_cq), &qp->rq);
}
