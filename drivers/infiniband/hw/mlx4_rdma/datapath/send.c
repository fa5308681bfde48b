// SPDX-License-Identifier: GPL-2.0
/* Posts the kernel's send requests. */
#include <rdma/ib_cache.h>

#include "hw/ah.h"
#include "verbs/qp.h"

void mlx4r_send_ring_clear(struct mlx4r_qp *qp)
{
	const struct mlx4r_ring *ring = &qp->send;
	u32 slot;

	qp->unstamped = 0;
	for (slot = 0; slot < ring->shape.slots; slot++)
		mlx4r_send_clear(mlx4r_ring_wqe(qp, ring, slot), BIT(ring->shape.log_stride));
}

static __always_inline int post_one(struct mlx4r_qp *qp, const struct ib_send_wr *wr,
				    const struct mlx4r_mad_header *mad)
{
	struct mlx4r_ring *ring = &qp->send;
	struct mlx4_wqe_ctrl_seg *control;
	u32 index = ring->head;
	u32 opcode;
	int bytes;

	bytes = mlx4r_send_check(&qp->rules, wr, mad);
	if (unlikely(bytes < 0))
		return bytes;
	if (unlikely(mlx4r_ring_is_full(ring, index)))
		return -ENOMEM;

	/* This WQE lets the card read ahead into one more slot, whose last use has completed. */
	if (qp->unstamped)
		qp->unstamped -= mlx4r_send_stamp(mlx4r_ring_wqe(qp, ring,
								 index - ring->shape.capacity));
	if (bytes > WQE_CHUNK)
		qp->unstamped++;

	control = mlx4r_ring_wqe(qp, ring, index);
	ring->wr_ids[index & (ring->shape.slots - 1)] = wr->wr_id;
	WRITE_ONCE(ring->head, index + 1);
	opcode = mlx4r_send_write(&qp->rules, wr, mad, bytes, control);

	/* The card may run this WQE as soon as it owns it: publish all of the above first. */
	dma_wmb();
	WRITE_ONCE(control->owner_opcode,
		   cpu_to_be32(opcode | (index & ring->shape.slots ? WQE_OWNER : 0)));
	return 0;
}

/* For the callers that need not be fast */
static noinline int post_rare(struct mlx4r_qp *qp, const struct ib_send_wr *wr,
			      const struct mlx4r_mad_header *mad)
{
	return post_one(qp, wr, mad);
}

static int post_mad(struct mlx4r_qp *qp, const struct ib_send_wr *wr)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(qp->ibqp.device);
	u32 port = qp->settings.port;
	struct mlx4r_mad_source source = {
		.qp = qp->ibqp.qp_num,
		.qkey = qp->settings.qkey,
		.psn = qp->mad_psn,
		.lanes = atomic64_read(&mlx4r_port(dev, port)->lanes),
	};
	struct mlx4r_mad_header header;
	int err;

	/* A request of the wrong kind has no address to build a header from. */
	err = mlx4r_send_check(&qp->rules, wr, NULL);
	if (err < 0)
		return err;

	/* QP1 serves each partition, and a request says which. */
	err = ib_get_cached_pkey(&dev->ibdev, port,
				 source.qp ? ud_wr(wr)->pkey_index : qp->settings.pkey_index,
				 &source.pkey) ?:
	      mlx4r_mad_header(&source, ud_wr(wr), &header) ?:
	      post_rare(qp, wr, &header);
	if (!err)
		qp->mad_psn++;
	return err;
}

/* ib_drain_sq() posts an empty RDMA write to a failed QP of any type, for its flush alone. */
static bool is_drain_marker(const struct mlx4r_qp *qp, const struct ib_send_wr *wr)
{
	return qp->settings.state == IB_QPS_ERR && wr->opcode == IB_WR_RDMA_WRITE && !wr->num_sge;
}

static noinline int post_drain_marker(struct mlx4r_qp *qp, const struct ib_send_wr *wr)
{
	struct mlx4r_ah nowhere = {};
	const struct ib_ud_wr marker = {
		.wr = { .wr_id = wr->wr_id, .opcode = IB_WR_SEND },
		.ah = &nowhere.ibah,
	};

	return post_rare(qp, &marker.wr, NULL);
}

static __always_inline int post_plain(struct mlx4r_qp *qp, const struct ib_send_wr *wr)
{
	int err = post_one(qp, wr, NULL);

	if (unlikely(err) && is_drain_marker(qp, wr))
		return post_drain_marker(qp, wr);
	return err;
}

static __always_inline void ring_doorbell(struct mlx4r_qp *qp)
{
	/* Unlike a relaxed write, this comes after the WQEs on each architecture. */
	writel(swab32(FIELD_PREP(DOORBELL_QP, qp->core.qpn)),
	       to_mlx4r_dev(qp->ibqp.device)->doorbells + MLX4_SEND_DOORBELL);
}

static __always_inline int post_run(struct mlx4r_qp *qp, bool mads, const struct ib_send_wr *first,
				    const struct ib_send_wr *end, const struct ib_send_wr **bad_wr)
{
	const struct ib_send_wr *wr;
	unsigned long irqs;
	int err = 0;

	/* The ring is cleared when the QP leaves RESET, and the requests would be lost. */
	if (unlikely(qp->settings.state == IB_QPS_RESET) && first) {
		*bad_wr = first;
		return -EINVAL;
	}

	spin_lock_irqsave(&qp->send.lock, irqs);
	for (wr = first; wr != end; wr = wr->next) {
		err = mads ? post_mad(qp, wr) : post_plain(qp, wr);
		if (unlikely(err)) {
			*bad_wr = wr;
			break;
		}
	}

	if (unlikely(qp->send.abandoned))
		mlx4r_flush_later(qp);
	else if (likely(wr != first))
		ring_doorbell(qp);
	spin_unlock_irqrestore(&qp->send.lock, irqs);
	return err;
}

static bool goes_over_udp(const struct ib_send_wr *wr)
{
	return (wr->opcode == IB_WR_SEND || wr->opcode == IB_WR_SEND_WITH_IMM) &&
	       to_mlx4r_ah(ud_wr(wr)->ah)->over_udp;
}

static noinline int post_mads(struct mlx4r_qp *qp, const struct ib_send_wr *wr,
			      const struct ib_send_wr **bad_wr)
{
	const struct ib_send_wr *next;
	int err = 0;

	for (; wr && !err; wr = next) {
		bool by_twin = qp->udp_twin && goes_over_udp(wr);

		next = qp->udp_twin ? wr->next : NULL;
		err = post_run(by_twin ? to_mlx4r_qp(qp->udp_twin) : qp, true, wr, next, bad_wr);
	}
	return err;
}

static int mlx4r_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			   const struct ib_send_wr **bad_wr)
{
	struct mlx4r_qp *qp = to_mlx4r_qp(ibqp);

	if (unlikely(mlx4r_qp_is_special(qp)))
		return post_mads(qp, wr, bad_wr);
	return post_run(qp, false, wr, NULL, bad_wr);
}

const struct ib_device_ops mlx4r_send_ops = {
	.post_send = mlx4r_post_send,
};
