// SPDX-License-Identifier: GPL-2.0
/*
 * A responder's ACKs, NAKs and read and atomic responses, sent in order. A read's data is
 * fetched only as it is sent, so a later write without a fence can overtake it.
 */
#include "transport/qp.h"

struct response {
	unsigned int kind;	/* IS_ACK, IS_ATOMIC_ACK or IS_READ_DATA */
	u32 psn;
	u32 msn;
	u8 syndrome;
	u64 original;

	struct access_ctx ctx;
	u64 address;
	u32 key;
	u32 left;
	bool begun;
	bool repeated;
};

static bool fetch_read_data(struct qp *qp, struct response *response, struct message *message,
			    u8 *payload)
{
	size_t length = MIN(qp_mtu(qp), response->left);

	if (!memory_access(&response->ctx, response->key, response->address, payload, length,
			   ACCESS_REMOTE_READ, FROM_HOST))
		return false;

	message->traits = IS_READ_DATA | (response->begun ? 0 : IS_FIRST) |
			  (length == response->left ? IS_LAST : 0);
	message->payload = payload;
	message->length = length;
	response->begun = true;
	response->address += length;
	response->left -= length;
	response->psn = psn_add(response->psn, 1);
	return true;
}

static void send_next_packet(struct qp *qp)
{
	struct response *response = g_queue_peek_head(&qp->responder.responses);
	u8 payload[PACKET_MAX_PAYLOAD];
	struct message message = {
		.traits = response->kind | IS_ONLY,
		.psn = response->psn,
		.msn = response->msn & PSN_MASK,
		.syndrome = response->syndrome,
		.original = response->original,
	};

	if (response->kind == IS_READ_DATA && !fetch_read_data(qp, response, &message, payload)) {
		/* The rkey has been invalidated since the request arrived. */
		message.traits = IS_ACK | IS_ONLY;
		message.syndrome = NAK_ACCESS;
		egress_connected(qp, &message);
		responder_stop(qp);
		event_raise_for(qp->card, EVENT_ACCESS_VIOLATION, qp->qpn);
		qp_fail(qp);
		return;
	}

	egress_connected(qp, &message);
	if (message.traits & IS_LAST)
		g_free(g_queue_pop_head(&qp->responder.responses));
}

static void run(struct work *work)
{
	struct qp *qp = container_of(work, struct qp, responder.work);

	for (unsigned int i = 0; i < BURST_PACKETS && qp->responder.responses.head; i++)
		send_next_packet(qp);
	if (qp->responder.responses.head)
		work_queue(work);
}

static struct response *enqueue(struct qp *qp, unsigned int kind, u32 psn)
{
	struct response *response = g_new0(struct response, 1);

	response->kind = kind;
	response->psn = psn;
	response->msn = qp->responder.msn;
	response->syndrome = ACK_OK;
	g_queue_push_tail(&qp->responder.responses, response);
	work_queue(&qp->responder.work);
	return response;
}

void respond_ack(struct qp *qp, u32 psn, u8 syndrome)
{
	const struct response *last = g_queue_peek_tail(&qp->responder.responses);

	/* ACKs coalesce: a later ACK or NAK covers an earlier ACK. */
	if (last && last->kind == IS_ACK && last->syndrome == ACK_OK)
		g_free(g_queue_pop_tail(&qp->responder.responses));
	enqueue(qp, IS_ACK, psn)->syndrome = syndrome;
}

void respond_read(struct qp *qp, const struct message *request, const struct access_ctx *ctx,
		  bool repeated)
{
	struct response *response = enqueue(qp, IS_READ_DATA, request->psn);

	response->ctx = *ctx;
	response->repeated = repeated;
	response->address = request->address;
	response->key = request->key;
	response->left = request->total_length;
}

void respond_atomic(struct qp *qp, u32 psn, u64 original)
{
	struct response *response = enqueue(qp, IS_ATOMIC_ACK, psn);
	GQueue *atomics = &qp->responder.atomics;

	response->original = original;
	g_queue_push_head(atomics, g_memdup2(response, sizeof(*response)));
	if (atomics->length > MAX_READS)
		g_free(g_queue_pop_tail(atomics));
}

void respond_atomic_again(struct qp *qp, u32 psn)
{
	const GList *link;

	for (link = qp->responder.atomics.head; link; link = link->next) {
		const struct response *earlier = link->data;

		if (earlier->psn == psn) {
			enqueue(qp, IS_ATOMIC_ACK, psn)->original = earlier->original;
			return;
		}
	}
}

/*
 * Responses to original and to duplicate reads are counted apart: the requester may get
 * the original response after all, and then validly send a new read while the duplicate is
 * answered.
 */
unsigned int responses_reading(const struct qp *qp, bool repeated)
{
	unsigned int reads = 0;
	const GList *link;

	for (link = qp->responder.responses.head; link; link = link->next) {
		const struct response *response = link->data;

		reads += response->kind == IS_READ_DATA && response->repeated == repeated;
	}
	return reads;
}

/* The requester is retransmitting from @psn, so it will repeat all later requests. */
void responses_drop_from(struct qp *qp, u32 psn)
{
	GQueue *responses = &qp->responder.responses;
	const struct response *last;

	while ((last = g_queue_peek_tail(responses)) &&
	       psn_ahead(psn_add(last->psn, qp_packets_for(qp, last->left)), psn) > 0)
		g_free(g_queue_pop_tail(responses));
}

void responder_init(struct qp *qp)
{
	work_init(&qp->responder.work, run);
}

void responder_stop(struct qp *qp)
{
	work_cancel(&qp->responder.work);
	g_queue_clear_full(&qp->responder.responses, g_free);
	g_queue_clear_full(&qp->responder.atomics, g_free);
}
