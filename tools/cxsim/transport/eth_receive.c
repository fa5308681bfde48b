// SPDX-License-Identifier: GPL-2.0
/* Puts a frame into a QP's receive queue. */
#include "transport/eth_queue.h"
#include "transport/offload.h"

static struct qp *listening_qp(struct card *card, u32 number)
{
	struct qp *qp = qp_find(card, number);

	if (!qp || qp_service_type(qp) != SERVICE_ETHERNET || qp_state(qp) == QP_INIT ||
	    qp_state(qp) == QP_ERROR)
		return NULL;
	return qp;
}

static bool is_own_multicast(const struct qp *qp, const struct packet *frame, int source)
{
	return mac_is_group(frame_destination(frame)) &&
	       qp_get(qp, PRIMARY(PATH_BLOCKS_OWN_MULTICAST)) &&
	       qp_get(qp, PRIMARY(PATH_SOURCE_IS_COUNTER)) &&
	       source == (int)qp_get(qp, PRIMARY(PATH_COUNTER));
}

/* A copy of the frame, with the VLAN tag stripped and the FCS added as the QP asks. */
static struct packet *present(const struct qp *qp, const struct packet *frame)
{
	struct packet *copy = packet_clone(frame);

	if (frame_is_tagged(frame) && !qp_get(qp, QPC_KEEPS_TAG))
		frame_remove_tag(copy);
	if (qp_get(qp, QPC_KEEPS_FCS))
		frame_compute_fcs(frame, packet_put(copy, FCS_BYTES));
	return copy;
}

static void complete(struct qp *qp, const struct packet *frame, size_t length, u32 hash)
{
	struct traffic_counter *traffic = qp_traffic(qp);
	u8 cqe[CQE_BYTES] = {};

	field_set(cqe, CQE_OPCODE, CQE_SEND);
	field_set(cqe, CQE_LENGTH, length);
	field_set(cqe, CQE_RSS_HASH, hash);
	field_set(cqe, CQE_FRAME_TAGGED, frame_is_tagged(frame));
	field_set(cqe, CQE_FRAME_TAG, frame_tag(frame));
	offload_describe(ip_verify(frame_ip(frame)), cqe);

	qp->card->counters[COUNT_FRAMES_RECEIVED]++;
	traffic->received_packets++;
	traffic->received_bytes += frame->length;
	receive_complete(qp, &qp->responder.receive, cqe, false);
}

static void store(struct qp *qp, const struct packet *frame, u32 hash)
{
	struct receive *receive = &qp->responder.receive;
	struct packet *stored = present(qp, frame);
	enum syndrome syndrome = receive_place(qp, receive, 0, stored->bytes, stored->length);

	if (syndrome)
		receive_fail(qp, receive, syndrome);
	else
		complete(qp, frame, stored->length, hash);
	/* Any host can send an oversized frame, and mlx4_en expects its RX ring to survive that. */
	if (syndrome && syndrome != SYNDROME_LOCAL_LENGTH)
		qp_fail(qp);
	packet_free(stored);
}

void eth_queue_receive(struct card_port *port, u32 number, const struct packet *frame, int source)
{
	struct card *card = port->card;
	struct qp *qp = listening_qp(card, number);
	u32 hash = 0;

	if (qp && qp_get(qp, QPC_RSS)) {
		qp = listening_qp(card, rss_choose(&qp->rss, frame, &hash));
		card->counters[COUNT_FRAMES_SPREAD]++;
	}
	if (!qp || is_own_multicast(qp, frame, source)) {
		card->counters[COUNT_FRAMES_DROPPED]++;
	} else if (!receive_take(qp, NULL, &qp->responder.receive)) {
		card->counters[COUNT_FRAMES_DROPPED]++;
		port->eth.statistics.no_buffer++;
	} else {
		store(qp, frame, hash);
	}
}
