// SPDX-License-Identifier: GPL-2.0
/* Executes the WQEs of a send queue, a packet at a time. */
#include "transport/eth_queue.h"
#include "transport/qp.h"

/* A reliable QP has at most this many packets unacknowledged. */
#define WINDOW_PACKETS		64
#define PACKETS_PER_ACK		16

enum { INVALIDATE_KEY = FIELD(0x18, 31, 0) };

/* The BTH opcode flags that a WQE's opcode adds to its last packet. */
static const unsigned int last_packet_traits[WQE_OPCODES] = {
	[WQE_SEND_IMMEDIATE] = HAS_IMMEDIATE,
	[WQE_SEND_INVALIDATE] = HAS_INVALIDATE,
	[WQE_WRITE_IMMEDIATE] = HAS_IMMEDIATE,
	[WQE_READ] = IS_READ,
	[WQE_COMPARE_SWAP] = IS_COMPARE_SWAP,
	[WQE_FETCH_ADD] = IS_FETCH_ADD,
	[WQE_MASKED_COMPARE_SWAP] = IS_COMPARE_SWAP | HAS_MASKS,
	[WQE_MASKED_FETCH_ADD] = IS_FETCH_ADD | HAS_MASKS,
};

static bool brings_data_back(const struct request *request)
{
	return request->kind == REQUEST_READ || request->kind == REQUEST_ATOMIC;
}

static struct request *oldest(struct qp *qp)
{
	return g_queue_peek_head(&qp->sq.requests);
}

static void check_drained(struct qp *qp)
{
	if (qp_state(qp) != QP_DRAINING || (oldest(qp) && oldest(qp)->started))
		return;
	qp_set(qp, QPC_STATE, QP_SQD);
	if (qp->requester.sqd_event)
		event_raise_for(qp->card, EVENT_SEND_QUEUE_DRAINED, qp->qpn);
}

/* After a send error an RC or XRC QP enters ERR; any other enters SQER and still receives. */
static void fail_oldest(struct qp *qp)
{
	send_queue_complete(qp, oldest(qp)->syndrome);
	if (qp_is_reliable(qp)) {
		qp_fail(qp);
	} else {
		qp_set(qp, QPC_STATE, QP_SQER);
		send_queue_flush(qp);
	}
}

void requester_retire(struct qp *qp)
{
	struct request *request;

	while ((request = oldest(qp)) && request->started) {
		if (request->syndrome) {
			fail_oldest(qp);
			return;
		}
		if (!request->finished)
			break;
		if (qp->requester.cursor == request)
			qp->requester.cursor = request->link.next ? request->link.next->data : NULL;
		qp->requester.reads -= brings_data_back(request);
		send_queue_complete(qp, SYNDROME_NONE);
	}
	check_drained(qp);
}

static bool may_start(struct qp *qp, const struct request *request)
{
	unsigned int reads = qp->requester.reads;

	if (qp_state(qp) != QP_RTS)
		return false;
	if (request->kind == REQUEST_LOCAL)
		return request == oldest(qp);
	if (request_get(request, WQE_FENCE) && reads)
		return false;
	return !brings_data_back(request) || reads < BIT(qp_get(qp, QPC_LOG_SRA_MAX));
}

static enum syndrome check_data(struct qp *qp, const struct request *request)
{
	struct access_ctx ctx = qp_access_ctx(qp);

	if (request->data.length > BIT_ULL(qp_get(qp, QPC_LOG_MESSAGE)) ||
	    (request->kind == REQUEST_ATOMIC && request->data.length != ATOMIC_BYTES))
		return SYNDROME_LOCAL_LENGTH;
	if (!list_permits(&ctx, &request->data,
			  brings_data_back(request) ? ACCESS_LOCAL_WRITE : ACCESS_LOCAL_READ))
		return SYNDROME_LOCAL_PROTECTION;
	return SYNDROME_NONE;
}

static enum syndrome run_locally(struct qp *qp, const struct request *request)
{
	struct access_ctx ctx = qp_access_ctx(qp);
	bool done = true;

	if (request->opcode == WQE_BIND) {
		done = mw_bind(&ctx, request->wqe);
	} else if (request->opcode == WQE_INVALIDATE) {
		done = mpt_invalidate(&ctx, request_get(request, INVALIDATE_KEY), false);
	} else if (request->opcode == WQE_FAST_REGISTER) {
		if (!qp_get(qp, QPC_FAST_REGISTER))
			return SYNDROME_LOCAL_OPERATION;
		done = mr_fast_register(&ctx, request->wqe);
	}
	return done ? SYNDROME_NONE : SYNDROME_BIND;
}

/* Executes a local or single-packet request, or else assigns the request its PSNs. */
static void start(struct qp *qp, struct request *request)
{
	request->started = true;
	if (!request->syndrome)
		request->syndrome = request->kind == REQUEST_LOCAL ? run_locally(qp, request) :
								     check_data(qp, request);
	if (request->syndrome)
		return;

	if (request->kind == REQUEST_LOCAL) {
		request->finished = true;
	} else if (qp_service_type(qp) == SERVICE_ETHERNET) {
		request->syndrome = eth_queue_send(qp, request);
		request->finished = true;
	} else if (!qp_is_connected(qp)) {
		request->syndrome = datagram_send(qp, request);
		request->finished = true;
	} else {
		request->first_psn = qp_get(qp, QPC_SEND_PSN);
		request->packets = qp_packets_for(qp, request->data.length);
		qp_set(qp, QPC_SEND_PSN, psn_add(request->first_psn, request->packets));
		qp->requester.reads += brings_data_back(request);
	}
}

static void describe_remote(const struct request *request, u64 offset, struct message *message)
{
	const u8 *wqe = request->wqe;

	message->address = load_be64(wqe + WQE_REMOTE_ADDRESS) + offset;
	message->key = field_get(wqe, WQE_REMOTE_KEY);
	message->total_length = request->data.length - offset;
	if (request->kind != REQUEST_ATOMIC)
		return;

	message->swap_or_add = load_be64(wqe + WQE_SWAP_OR_ADD);
	message->compare = load_be64(wqe + WQE_COMPARE);
	if (request->opcode == WQE_MASKED_COMPARE_SWAP) {
		message->swap_mask = load_be64(wqe + WQE_SWAP_MASK);
		message->compare_mask = load_be64(wqe + WQE_COMPARE_MASK);
	}
}

/* Sends the packet at the cursor. Returns how many PSNs it covers, or 0 on failure. */
static u32 transmit(struct qp *qp, struct request *request)
{
	u32 psn = qp->requester.cursor_psn;
	u32 sent = psn_ahead(psn, request->first_psn);
	u32 covered = brings_data_back(request) ? request->packets - sent : 1;
	bool last = sent + covered == request->packets;
	struct access_ctx ctx = qp_access_ctx(qp);
	u64 offset = (u64)sent * qp_mtu(qp);
	u8 payload[PACKET_MAX_PAYLOAD];
	struct message message = {
		.traits = last ? IS_LAST | last_packet_traits[request->opcode] : 0,
		.psn = psn,
		.solicited = last && request_get(request, WQE_SOLICITED),
		.wants_ack = qp_is_reliable(qp) && (last || psn % PACKETS_PER_ACK == 0),
		.srq = request_get(request, WQE_REMOTE_SRQ),
		.immediate = request_get(request, WQE_IMMEDIATE),
		.payload = payload,
	};

	if (!sent || brings_data_back(request))
		message.traits |= IS_FIRST;
	if (request->kind != REQUEST_SEND)
		describe_remote(request, offset, &message);
	if (!brings_data_back(request)) {
		message.traits |= request->kind == REQUEST_SEND ? IS_SEND : IS_WRITE;
		message.length = MIN(qp_mtu(qp), request->data.length - offset);
		if (!list_gather(&ctx, &request->data, offset, payload, message.length))
			return 0;
	}
	egress_connected(qp, &message);
	return covered;
}

static void advance_cursor(struct qp *qp, struct request *request)
{
	struct requester *requester = &qp->requester;
	u32 covered = transmit(qp, request);

	if (!covered) {
		request->syndrome = SYNDROME_LOCAL_PROTECTION;
		return;
	}

	requester->cursor_psn = psn_add(requester->cursor_psn, covered);
	if (qp_is_reliable(qp))
		retransmit_start_timer(qp);
	else
		requester->unacknowledged_psn = requester->cursor_psn;

	if (requester->cursor_psn == psn_add(request->first_psn, request->packets)) {
		requester->cursor = request->link.next ? request->link.next->data : NULL;
		request->finished = !qp_is_reliable(qp);
	}
}

/* Returns whether there may be more to do at once. */
static bool step(struct qp *qp)
{
	struct requester *requester = &qp->requester;
	struct request *request = requester->cursor;

	if (!request || requester->backing_off ||
	    psn_ahead(requester->cursor_psn, requester->unacknowledged_psn) >= WINDOW_PACKETS)
		return false;

	if (!request->started) {
		if (!may_start(qp, request))
			return false;
		start(qp, request);
	} else if (request->syndrome) {
		/* A failed request completes only after all earlier requests have. */
		return false;
	}
	if (!request->syndrome && !request->finished)
		advance_cursor(qp, request);
	requester_retire(qp);
	return true;
}

static void run(struct work *work)
{
	struct qp *qp = container_of(work, struct qp, requester.work);

	for (unsigned int i = 0; i < BURST_PACKETS; i++)
		if (!step(qp))
			return;
	work_queue(work);
}

void requester_init(struct qp *qp)
{
	work_init(&qp->requester.work, run);
	retransmit_init(qp);
}

void requester_start(struct qp *qp)
{
	qp->requester.cursor_psn = qp_get(qp, QPC_SEND_PSN);
	qp->requester.unacknowledged_psn = qp->requester.cursor_psn;
}

void requester_stop(struct qp *qp)
{
	struct requester *requester = &qp->requester;

	work_cancel(&requester->work);
	timer_cancel(&requester->timer);
	requester->cursor = NULL;
	requester->reads = 0;
	requester->backing_off = false;
	requester_start(qp);
}

void requester_drain(struct qp *qp, bool sqd_event)
{
	qp->requester.sqd_event = sqd_event;
	check_drained(qp);
}
