// SPDX-License-Identifier: GPL-2.0
/* The sizes and layout of queues. All of this is pure. */
#include <linux/log2.h>
#include <linux/mlx4/qp.h>
#include <linux/mlx4/srq.h>

#include "hw/queue_size.h"
#include "hw/defs.h"

#define LOG_MTT_SEGMENTS	20
#define MAX_LOG_MTTS_PER_SEG	7
#define LSO_HEADER_ROOM		128
/* The longest packet header, in two inline pieces, and a unit for the ICRC */
#define MAD_HEADER_ROOM		(96 + WQE_UNIT)

/* Slots that stay empty, so that the card never reads ahead into a live WQE. */
static u32 spare_slots(u8 log_stride)
{
	return (SEND_PREFETCH_BYTES >> log_stride) + 1;
}

u32 mlx4r_max_qp_wr(const struct mlx4_caps *caps)
{
	return caps->max_wqes - spare_slots(ilog2(WQE_CHUNK));
}

u32 mlx4r_max_sge(const struct mlx4_caps *caps)
{
	return min(caps->max_sq_sg, caps->max_rq_sg);
}

u32 mlx4r_max_inline_receive(const struct mlx4_caps *caps)
{
	return caps->max_rq_sg * SGE_BYTES;
}

static bool is_special(const struct ib_qp_init_attr *init)
{
	return init->qp_type == IB_QPT_SMI || init->qp_type == IB_QPT_GSI;
}

/* What the longest send WQE of this QP holds beside its gather list. */
static u32 send_overhead(const struct ib_qp_init_attr *init)
{
	bool lso = init->create_flags & IB_QP_CREATE_IPOIB_UD_LSO;

	switch (init->qp_type) {
	case IB_QPT_RC:
		return CONTROL_BYTES + REMOTE_BYTES + sizeof(struct mlx4_wqe_masked_atomic_seg);
	case IB_QPT_UC:
		return CONTROL_BYTES + REMOTE_BYTES;
	case IB_QPT_UD:
		return CONTROL_BYTES + DATAGRAM_BYTES + (lso ? LSO_HEADER_ROOM : 0);
	default:
		return CONTROL_BYTES + (is_special(init) ? MAD_HEADER_ROOM : 0);
	}
}

static bool kernel_send_ring(const struct mlx4_caps *caps, const struct ib_qp_init_attr *init,
			     struct mlx4r_qp_shape *shape, struct mlx4r_refusal *why)
{
	struct mlx4r_ring_shape *ring = &shape->send;
	u32 overhead = send_overhead(init);
	u64 data = max_t(u64, init->cap.max_send_sge * SGE_BYTES,
			 (u64)init->cap.max_inline_data + sizeof(struct mlx4_wqe_inline_seg));
	/* A target QP sends nothing, and a program must not size kernel memory through one. */
	u32 requests = init->qp_type == IB_QPT_XRC_TGT ? 0 : init->cap.max_send_wr;
	u32 usable;

	if (mlx4r_above(why, "max_send_wr", init->cap.max_send_wr, mlx4r_max_qp_wr(caps)) ||
	    mlx4r_above(why, "max_send_sge", init->cap.max_send_sge, mlx4r_max_sge(caps)) ||
	    mlx4r_above(why, "bytes in a send WQE", overhead + data, caps->max_sq_desc_sz))
		return false;

	ring->log_stride = order_base_2(overhead + (u32)data);
	if (init->qp_type != IB_QPT_XRC_TGT)
		ring->log_stride = max_t(u8, ring->log_stride, ilog2(WQE_CHUNK));
	ring->slots = roundup_pow_of_two(requests + spare_slots(ring->log_stride));
	ring->capacity = ring->slots - spare_slots(ring->log_stride);
	usable = min_t(u32, BIT(ring->log_stride), caps->max_sq_desc_sz);
	shape->send_sge_room = (usable - overhead) / SGE_BYTES;
	ring->max_sge = min(shape->send_sge_room, mlx4r_max_sge(caps));
	return !mlx4r_above(why, "slots in the send ring", ring->slots, caps->max_wqes);
}

/* User space sizes its own send queue, so its capacities are only echoed. */
static bool user_send_ring(const struct mlx4_caps *caps, const struct ib_qp_cap *cap,
			   const struct mlx4r_qp_request *request, struct mlx4r_ring_shape *ring,
			   struct mlx4r_refusal *why)
{
	if (mlx4r_above(why, "log_send_slots", request->log_send_slots, ilog2(caps->max_wqes)) ||
	    mlx4r_outside(why, "log_send_stride", request->log_send_stride, ilog2(WQE_CHUNK),
			  order_base_2(caps->max_sq_desc_sz)))
		return false;

	ring->slots = BIT(request->log_send_slots);
	ring->log_stride = request->log_send_stride;
	ring->capacity = cap->max_send_wr;
	ring->max_sge = cap->max_send_sge;
	return true;
}

static bool recv_ring(const struct mlx4_caps *caps, const struct ib_qp_init_attr *init,
		      const struct mlx4r_qp_request *request, struct mlx4r_ring_shape *ring,
		      struct mlx4r_refusal *why)
{
	u32 inline_bytes = request ? request->inline_receive : 0;
	/* mlx4_ib gives the special QPs a scatter entry to spare. */
	u32 sges = init->cap.max_recv_sge + is_special(init);
	u32 least = request ? 1 : 0;

	if (init->srq || init->qp_type == IB_QPT_XRC_INI || init->qp_type == IB_QPT_XRC_TGT)
		return !mlx4r_above(why, "max_recv_wr", init->cap.max_recv_wr, 0) &&
		       !mlx4r_above(why, "inline_receive", inline_bytes, 0);

	if (mlx4r_outside(why, "max_recv_wr", init->cap.max_recv_wr, least,
			  mlx4r_max_qp_wr(caps)) ||
	    mlx4r_outside(why, "max_recv_sge", sges, least, mlx4r_max_sge(caps)) ||
	    mlx4r_above(why, "inline_receive", inline_bytes, mlx4r_max_inline_receive(caps)))
		return false;

	ring->slots = roundup_pow_of_two(max(init->cap.max_recv_wr, 1U));
	ring->max_sge = roundup_pow_of_two(max(sges, 1U));
	ring->log_stride = ilog2(max_t(u32, ring->max_sge * SGE_BYTES, inline_bytes));
	/* The library takes the size of its ring from the capacity that it gets back. */
	ring->capacity = request ? ring->slots : min(ring->slots, mlx4r_max_qp_wr(caps));
	return true;
}

int mlx4r_qp_shape(const struct mlx4_caps *caps, const struct ib_qp_init_attr *init,
		   const struct mlx4r_qp_request *request, struct mlx4r_qp_shape *shape,
		   struct mlx4r_refusal *why)
{
	const struct ib_qp_cap *cap = &init->cap;

	*shape = (struct mlx4r_qp_shape) {};
	if (mlx4r_above(why, "max_recv_sge", cap->max_recv_sge, mlx4r_max_sge(caps)) ||
	    !recv_ring(caps, init, request, &shape->recv, why))
		return -EINVAL;
	if (request ? !user_send_ring(caps, cap, request, &shape->send, why) :
		      !kernel_send_ring(caps, init, shape, why))
		return -EINVAL;

	/* The card expects the ring with the longer stride first. */
	if (shape->recv.log_stride > shape->send.log_stride)
		shape->send.offset = mlx4r_ring_bytes(&shape->recv);
	else
		shape->recv.offset = mlx4r_ring_bytes(&shape->send);
	shape->bytes = mlx4r_ring_bytes(&shape->send) + mlx4r_ring_bytes(&shape->recv);
	return 0;
}

int mlx4r_srq_shape(const struct mlx4_caps *caps, const struct ib_srq_attr *attr,
		    struct mlx4r_ring_shape *shape, struct mlx4r_refusal *why)
{
	u32 wqe_bytes;

	/* One WQE stays free, as the end of the list. */
	if (mlx4r_above(why, "max_wr", attr->max_wr, caps->max_srq_wqes - 1) ||
	    mlx4r_above(why, "max_sge", attr->max_sge, caps->max_srq_sge))
		return -EINVAL;

	wqe_bytes = sizeof(struct mlx4_wqe_srq_next_seg) + attr->max_sge * SGE_BYTES;
	*shape = (struct mlx4r_ring_shape) {
		.slots = roundup_pow_of_two(attr->max_wr + 1),
		.max_sge = attr->max_sge,
		.log_stride = order_base_2(max_t(u32, wqe_bytes, MIN_SRQ_STRIDE)),
	};
	shape->capacity = shape->slots - 1;
	return 0;
}

int mlx4r_cq_slots(const struct mlx4_caps *caps, s64 entries, u32 *slots,
		   struct mlx4r_refusal *why)
{
	if (mlx4r_outside(why, "cqe", entries, 1, caps->max_cqes))
		return -EINVAL;

	/* One slot stays free for the entry that announces a resize. */
	*slots = roundup_pow_of_two(entries + 1);
	return 0;
}

/*
 * mlx4_core sizes the MTT table as the larger of 2^(20 + log_mtts_per_seg) and twice the
 * pages of RAM. So on a large host, raising the parameter by one changes nothing.
 */
int mlx4r_log_mtts_per_seg_to_double(const struct mlx4_caps *caps)
{
	int needed = max(ilog2((u32)caps->num_mtts) + 1 - LOG_MTT_SEGMENTS, 1);

	return needed <= MAX_LOG_MTTS_PER_SEG ? needed : 0;
}
