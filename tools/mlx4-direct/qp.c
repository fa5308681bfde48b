// SPDX-License-Identifier: GPL-2.0
/* Taking and releasing a QP, and the destinations of its datagrams. */
#include <stdlib.h>
#include <sys/param.h>

#include <mlx4_direct.h>

#include "private.h"

#define PREFETCH_BYTES	2048
#define LONGEST_WQE	(MLX4D_WQE_SIZE_MASK * MLX4D_WQE_UNIT)
/* The owner bit is the next bit of a 16-bit counter. */
#define MOST_WQES	0x8000
#define AV_PORT_SHIFT	24
#define AV_PORT_MASK	3
#define AV_HAS_VLAN	(1U << 29)
#define MULTICAST_GID	0xff
#define MULTICAST_LID	0xc000

#define SENDS		(1U << MLX4D_SEND | 1U << MLX4D_SEND_WITH_IMM)
#define WRITES		(1U << MLX4D_RDMA_WRITE | 1U << MLX4D_RDMA_WRITE_WITH_IMM)
#define RC_ONLY		(1U << MLX4D_RDMA_READ | 1U << MLX4D_ATOMIC_CMP_AND_SWP | \
			 1U << MLX4D_ATOMIC_FETCH_AND_ADD)

static bool check_companions(const struct ibv_qp *qp, const struct mlx4d_qp_attr *attr)
{
	if (qp->qp_type != IBV_QPT_RC && qp->qp_type != IBV_QPT_UC && qp->qp_type != IBV_QPT_UD)
		return mlx4d_fail(EOPNOTSUPP, "only an RC, UC or UD QP can be taken");
	if (!attr->send_cq || attr->send_cq->verbs != qp->send_cq)
		return mlx4d_fail(EINVAL, "send_cq is not the QP's send CQ");
	if (!attr->recv_cq || attr->recv_cq->verbs != qp->recv_cq)
		return mlx4d_fail(EINVAL, "recv_cq is not the QP's receive CQ");
	if ((attr->srq ? attr->srq->verbs : NULL) != qp->srq)
		return mlx4d_fail(EINVAL, "srq is not the QP's SRQ");
	if (attr->bf && attr->bf->context != qp->context)
		return mlx4d_fail(EINVAL, "the BlueFlame register is of another context");
	return true;
}

static bool init_ring(struct mlx4d_ring *ring, uint8_t *wqes, uint32_t count, int log_stride)
{
	if (!count || count > MOST_WQES)
		return mlx4d_fail(EOPNOTSUPP, "a work queue has %u WQEs, not from 1 to %u", count,
				  MOST_WQES);

	*ring = (struct mlx4d_ring){ wqes, mlx4d_zalloc(count * sizeof(uint64_t)), count - 1,
				     log_stride };
	return ring->wr_ids;
}

static bool check_sq(const struct mlx4d_qp *qp, const struct mlx4d_qp_attr *attr)
{
	const struct ibv_sge data = { .length = attr->max_inline_data };
	const struct mlx4d_dest dest = {};
	const struct mlx4d_send_wr longest = {
		.opcode = MLX4D_RDMA_WRITE, .sg_list = &data, .num_sge = 1,
		.dest = qp->verbs->qp_type == IBV_QPT_UD ? &dest : NULL,
	};
	size_t needed = mlx4d_inline_end(mlx4d_data_offset(&longest), &longest);
	const struct mlx4d_sq *sq = &qp->sq;

	/* The provider marks the WQEs when the QP leaves RESET, and any post changes the first. */
	if (qp->verbs->state != IBV_QPS_RESET &&
	    *(__be32 *)sq->ring.wqes != htobe32(MLX4D_WQE_OWNER))
		return mlx4d_fail(EBUSY, "sends have already been posted to the QP");
	if (needed > sq->max_wqe_bytes)
		return mlx4d_fail(EMSGSIZE,
				  "%u inline bytes need a WQE of %zu, but the QP's have %u",
				  attr->max_inline_data, needed, sq->max_wqe_bytes);
	if (attr->signal_every > sq->max_wr)
		return mlx4d_fail(EINVAL, "signal_every is %u, but the send queue holds only %u",
				  attr->signal_every, sq->max_wr);
	if (sq->max_wr / sq->signal_every > (uint32_t)qp->verbs->send_cq->cqe)
		return mlx4d_fail(EINVAL,
				  "the send CQ holds %d completions, but the QP may make %u",
				  qp->verbs->send_cq->cqe, sq->max_wr / sq->signal_every);
	return true;
}

static bool init_sq(struct mlx4d_qp *qp, const struct mlx4dv_qp *dv,
		    const struct ibv_qp_init_attr *init, const struct mlx4d_qp_attr *attr)
{
	uint32_t stride = 1U << dv->sq.wqe_shift, spare = PREFETCH_BYTES / stride + 1;
	enum ibv_qp_type type = qp->verbs->qp_type;
	struct mlx4d_sq *sq = &qp->sq;

	if (stride < MLX4D_WQE_CHUNK || dv->sq.wqe_cnt <= spare)
		return mlx4d_fail(EINVAL, "the send queue has no room for a request");

	sq->doorbell = dv->sdb;
	sq->doorbell_qpn = dv->doorbell_qpn;
	sq->max_wqe_bytes = MIN(stride, LONGEST_WQE);
	sq->max_wr = dv->sq.wqe_cnt - spare;
	sq->limit = sq->max_wr;
	sq->opcodes[type == IBV_QPT_UD] = SENDS | (type != IBV_QPT_UD ? WRITES : 0) |
					  (type == IBV_QPT_RC ? RC_ONLY : 0);
	/* No queue holds so many requests, so the count never runs out. */
	sq->signal_every = init->sq_sig_all ? 1 : attr->signal_every ?: UINT32_MAX;
	sq->until_signal = sq->signal_every;
	sq->bf = attr->bf;
	sq->bf_bytes_when_idle = sq->bf ? sq->bf->half_bytes : 1;
	sq->bf_bytes = sq->bf_bytes_when_idle;
	sq->stride = stride;
	sq->next = (uint8_t *)dv->buf.buf + dv->sq.offset;
	sq->end = sq->next + dv->sq.wqe_cnt * sq->stride;
	return init_ring(&sq->ring, sq->next, dv->sq.wqe_cnt, dv->sq.wqe_shift) &&
	       check_sq(qp, attr);
}

static bool init_rq(struct mlx4d_rq *rq, const struct mlx4dv_qp *dv,
		    const struct ibv_qp_init_attr *init)
{
	rq->max_sge = (1U << dv->rq.wqe_shift) / MLX4D_WQE_UNIT;
	if (rq->max_sge != init->cap.max_recv_sge)
		return mlx4d_fail(EOPNOTSUPP, "the QP receives data into its WQEs (inl_recv_sz)");
	if (*dv->rdb)
		return mlx4d_fail(EBUSY, "receives have already been posted to the QP");

	rq->record = dv->rdb;
	rq->limit = dv->rq.wqe_cnt;
	return init_ring(&rq->ring, (uint8_t *)dv->buf.buf + dv->rq.offset, dv->rq.wqe_cnt,
			 dv->rq.wqe_shift);
}

static bool init_queues(struct mlx4d_qp *qp, const struct mlx4d_qp_attr *attr)
{
	struct mlx4dv_qp dv = {};
	struct mlx4dv_obj object = { .qp = { qp->verbs, &dv } };
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr unused;

	if (ibv_query_qp(qp->verbs, &unused, IBV_QP_CAP, &init))
		return mlx4d_fail(errno, "cannot query the QP: %m");

	mlx4dv_init_obj(&object, MLX4DV_OBJ_QP);
	return init_sq(qp, &dv, &init, attr) && (attr->srq || init_rq(&qp->rq, &dv, &init));
}

static bool add_to_cqs(struct mlx4d_qp *qp)
{
	if (!mlx4d_cq_add_qp(qp->send_cq, qp))
		return false;
	if (qp->recv_cq == qp->send_cq || mlx4d_cq_add_qp(qp->recv_cq, qp))
		return true;

	mlx4d_cq_remove_qp(qp->send_cq, qp);
	return false;
}

/* The provider leaves WQEs of 1024 bytes unstamped, since that size overflows its field. */
static void stamp_all(struct mlx4d_ring *ring)
{
	size_t stride = 1U << ring->log_stride;

	for (uint32_t index = 0; index <= ring->mask; index++)
		for (size_t at = MLX4D_WQE_CHUNK; at < stride; at += MLX4D_WQE_CHUNK)
			mlx4d_store_word(mlx4d_wqe(ring, index) + at, MLX4D_WQE_STAMP);
}

static void free_qp(struct mlx4d_qp *qp)
{
	free(qp->sq.ring.wr_ids);
	free(qp->rq.ring.wr_ids);
	free(qp);
}

static struct mlx4d_qp *new_qp(struct ibv_qp *verbs, const struct mlx4d_qp_attr *attr)
{
	struct mlx4d_qp *qp = mlx4d_zalloc(sizeof(*qp));

	if (!qp)
		return NULL;

	qp->verbs = verbs;
	qp->context = verbs->qp_context;
	qp->qpn = verbs->qp_num;
	qp->srq = attr->srq;
	qp->send_cq = attr->send_cq;
	qp->recv_cq = attr->recv_cq;
	if (init_queues(qp, attr) && add_to_cqs(qp))
		return qp;

	free_qp(qp);
	return NULL;
}

struct mlx4d_qp *mlx4d_take_qp(struct ibv_qp *verbs, const struct mlx4d_qp_attr *attr)
{
	struct mlx4d_qp *qp;

	/* A QP on a CQ that was taken is an mlx4 QP. */
	if (!check_companions(verbs, attr) || !mlx4d_claim(verbs, "QP"))
		return NULL;

	qp = new_qp(verbs, attr);
	if (!qp) {
		mlx4d_unclaim(verbs);
		return NULL;
	}

	stamp_all(&qp->sq.ring);
	if (attr->srq)
		attr->srq->users++;
	if (attr->bf)
		attr->bf->users++;
	return qp;
}

int mlx4d_release_qp(struct mlx4d_qp *qp)
{
	struct ibv_qp_attr reset = { .qp_state = IBV_QPS_RESET };
	int error = ibv_modify_qp(qp->verbs, &reset, IBV_QP_STATE);

	/* After EIO the device is gone, and writes no more CQEs either. */
	if (error && error != EIO) {
		mlx4d_fail(error, "cannot move the QP to RESET: %s", strerror(error));
		return -1;
	}

	mlx4d_cq_remove_qp(qp->send_cq, qp);
	if (qp->recv_cq != qp->send_cq)
		mlx4d_cq_remove_qp(qp->recv_cq, qp);
	if (qp->srq)
		qp->srq->users--;
	if (qp->sq.bf)
		qp->sq.bf->users--;
	mlx4d_unclaim(qp->verbs);
	free_qp(qp);
	return 0;
}

/*
 * An address vector needs the PD's number, which only the provider knows, and mlx4dv_init_obj()
 * takes no AH. So this is the one place that relies on the layout of a provider's structure.
 */
struct provider_ah {
	struct ibv_ah ah;
	struct mlx4_av av;
	uint16_t vlan_tci;
	uint8_t dmac[ETHERNET_LL_SIZE];
};

static bool av_fits(const struct mlx4_av *av, const struct ibv_ah_attr *attr, bool is_roce)
{
	return (be32toh(av->port_pd) >> AV_PORT_SHIFT & AV_PORT_MASK) == attr->port_num &&
	       (is_roce || be16toh(av->dlid) == attr->dlid) &&
	       (!attr->is_global || !memcmp(av->dgid, &attr->grh.dgid, sizeof(av->dgid)));
}

static bool copy_ah(struct mlx4_wqe_datagram_seg *seg, struct ibv_pd *pd, struct ibv_ah_attr attr)
{
	const struct provider_ah *made;
	struct ibv_port_attr port;
	struct ibv_ah *ah;
	bool is_roce, fits;

	ah = ibv_query_port(pd->context, attr.port_num, &port) ? NULL : ibv_create_ah(pd, &attr);
	if (!ah)
		return mlx4d_fail(errno, "cannot create an AH on port %u: %m", attr.port_num);

	made = (const void *)ah;
	is_roce = port.link_layer == IBV_LINK_LAYER_ETHERNET;
	fits = av_fits(&made->av, &attr, is_roce);
	seg->av = made->av;
	if (is_roce)
		memcpy(seg->mac, made->dmac, sizeof(seg->mac));
	/* The HCA knows a group by its LID, also on RoCE, where the provider leaves that 0. */
	if (is_roce && attr.grh.dgid.raw[0] == MULTICAST_GID)
		seg->av.dlid = htobe16(MULTICAST_LID);
	if (be32toh(seg->av.port_pd) & AV_HAS_VLAN)
		seg->vlan = htobe16(made->vlan_tci);
	ibv_destroy_ah(ah);
	return fits || mlx4d_fail(EOPNOTSUPP, "this mlx4 provider's AH has an unknown layout");
}

int mlx4d_init_dest(struct mlx4d_dest *dest, struct ibv_pd *pd, const struct ibv_ah_attr *ah_attr,
		    uint32_t remote_qpn, uint32_t remote_qkey)
{
	dest->seg = (struct mlx4_wqe_datagram_seg){
		.dqpn = htobe32(remote_qpn & MLX4_CQE_QPN_MASK),
		.qkey = htobe32(remote_qkey),
	};
	return mlx4d_check_device(pd->context) && copy_ah(&dest->seg, pd, *ah_attr) ? 0 : -1;
}
