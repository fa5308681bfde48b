// SPDX-License-Identifier: GPL-2.0
/* Posting work requests, and checking their completions. */
#include <inttypes.h>
#include <netinet/in.h>

#include "fixture.h"

static uint64_t last_id;

static const enum ibv_wc_opcode completion_opcodes[] = {
	[IBV_WR_RDMA_WRITE]		= IBV_WC_RDMA_WRITE,
	[IBV_WR_RDMA_WRITE_WITH_IMM]	= IBV_WC_RDMA_WRITE,
	[IBV_WR_SEND]			= IBV_WC_SEND,
	[IBV_WR_SEND_WITH_IMM]		= IBV_WC_SEND,
	[IBV_WR_SEND_WITH_INV]		= IBV_WC_SEND,
	[IBV_WR_RDMA_READ]		= IBV_WC_RDMA_READ,
	[IBV_WR_ATOMIC_CMP_AND_SWP]	= IBV_WC_COMP_SWAP,
	[IBV_WR_ATOMIC_FETCH_AND_ADD]	= IBV_WC_FETCH_ADD,
	[IBV_WR_LOCAL_INV]		= IBV_WC_LOCAL_INV,
	[IBV_WR_BIND_MW]		= IBV_WC_BIND_MW,
};

static size_t header_bytes(const struct end *end)
{
	return end->qp->qp_type == IBV_QPT_UD ? GRH_BYTES : 0;
}

static void address_request(struct end *end, struct ibv_send_wr *wr, size_t offset)
{
	const struct end *peer = end->peer;

	if (end->qp->qp_type == IBV_QPT_UD) {
		if (!end->ah)
			end->ah = keep(AH, ibv_create_ah(end->qp->pd, &end->attr.ah_attr));
		wr->wr.ud.ah = end->ah;
		wr->wr.ud.remote_qpn = end->attr.dest_qp_num;
		wr->wr.ud.remote_qkey = peer->attr.qkey;
	} else if (wr->opcode == IBV_WR_ATOMIC_CMP_AND_SWP ||
		   wr->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
		wr->wr.atomic.remote_addr = peer->buffer->iova + offset;
		wr->wr.atomic.rkey = peer->buffer->mr->rkey;
	} else if (peer->buffer) {
		wr->wr.rdma.remote_addr = peer->buffer->iova + offset;
		wr->wr.rdma.rkey = peer->buffer->mr->rkey;
	}
	if (end->qp->qp_type == IBV_QPT_XRC_SEND && peer->srq)
		CHECK_EQ(ibv_get_srq_num(peer->srq, &wr->qp_type.xrc.remote_srqn), 0);
}

struct ibv_send_wr *request(struct end *end, enum ibv_wr_opcode opcode, size_t offset, size_t len)
{
	static struct ibv_sge lists[LIVE_REQUESTS][MAX_SGE];
	static struct ibv_send_wr requests[LIVE_REQUESTS];
	static unsigned int count;
	unsigned int slot = count++ % LIVE_REQUESTS;
	struct ibv_send_wr *wr = &requests[slot];

	lists[slot][0] = buffer_sge(end->buffer, offset, len);
	*wr = (struct ibv_send_wr){
		.wr_id = ++last_id,
		.sg_list = lists[slot],
		.num_sge = len ? 1 : 0,
		.opcode = opcode,
		.send_flags = IBV_SEND_SIGNALED,
	};
	address_request(end, wr, offset);
	return wr;
}

uint64_t post(struct end *end, struct ibv_send_wr *wr)
{
	struct ibv_send_wr *bad;

	CHECK_EQ(ibv_post_send(end->qp, wr, &bad), 0);
	return wr->wr_id;
}

uint64_t post_scatter(struct end *end, struct ibv_sge *list, int count)
{
	struct ibv_recv_wr wr = { .wr_id = ++last_id, .sg_list = list, .num_sge = count };
	struct ibv_recv_wr *bad;

	if (end->srq)
		CHECK_EQ(ibv_post_srq_recv(end->srq, &wr, &bad), 0);
	else
		CHECK_EQ(ibv_post_recv(end->qp, &wr, &bad), 0);
	return wr.wr_id;
}

uint64_t post_receive(struct end *end, size_t offset, size_t len)
{
	size_t header = header_bytes(end);
	struct ibv_sge sge = buffer_sge(end->buffer, offset - header, len + header);

	CHECK(offset >= header);
	return post_scatter(end, &sge, sge.length ? 1 : 0);
}

struct ibv_wc next_completion(struct ibv_cq *cq)
{
	uint64_t deadline = wait_begin();
	struct ibv_wc wc = { };
	int found;

	while (!(found = ibv_poll_cq(cq, 1, &wc)))
		wait_more(deadline, "a completion");
	CHECK_EQ(found, 1);
	/* An error may also raise events, which only some tests are about. */
	if (wc.status != IBV_WC_SUCCESS)
		tolerate_events();
	return wc;
}

struct ibv_wc expect_completion(struct ibv_cq *cq, uint64_t id, enum ibv_wc_status status)
{
	struct ibv_wc wc = next_completion(cq);

	if (wc.wr_id != id || wc.status != status)
		fail("request %" PRIu64 " ended with '%s'; expected %" PRIu64 " with '%s'",
		     wc.wr_id, ibv_wc_status_str(wc.status), id, ibv_wc_status_str(status));
	return wc;
}

void expect_empty(struct ibv_cq *cq)
{
	struct ibv_wc wc = { };

	if (ibv_poll_cq(cq, 1, &wc))
		fail("request %" PRIu64 " ended with '%s'; expected no completion", wc.wr_id,
		     ibv_wc_status_str(wc.status));
}

struct ibv_wc expect_sent(struct end *end, const struct ibv_send_wr *wr)
{
	struct ibv_wc wc = expect_completion(end->send_cq, wr->wr_id, IBV_WC_SUCCESS);

	CHECK_EQ(wc.opcode, completion_opcodes[wr->opcode]);
	CHECK_EQ(wc.qp_num, end->qp->qp_num);
	return wc;
}

struct ibv_wc expect_received(struct end *end, uint64_t id, size_t offset, size_t len)
{
	struct ibv_wc wc = expect_completion(end->recv_cq, id, IBV_WC_SUCCESS);
	size_t header = header_bytes(end);

	CHECK(wc.opcode & IBV_WC_RECV);
	CHECK_EQ(wc.qp_num, end->qp->qp_num);
	CHECK_EQ(wc.byte_len, len + header);
	accept_bytes(end->buffer, offset - header, header);
	expect_copy(end->buffer, end->peer->buffer, offset, len);
	return wc;
}

void post_and_wait(struct end *end, struct ibv_send_wr *wr)
{
	post(end, wr);
	expect_sent(end, wr);
}

void post_and_fail(struct end *end, struct ibv_send_wr *wr, enum ibv_wc_status status)
{
	expect_completion(end->send_cq, post(end, wr), status);
}

struct ibv_wc send_with(struct end *end, size_t len, unsigned int flags)
{
	struct ibv_send_wr *wr = request(end, IBV_WR_SEND, MESSAGE_OFFSET, len);
	struct end *peer = end->peer;
	uint64_t id = post_receive(peer, MESSAGE_OFFSET, peer->buffer->len - MESSAGE_OFFSET);
	struct ibv_wc wc;

	scramble(end->buffer, MESSAGE_OFFSET, len);
	wr->send_flags |= flags;
	post_and_wait(end, wr);
	wc = expect_received(peer, id, MESSAGE_OFFSET, len);
	CHECK_EQ(wc.opcode, IBV_WC_RECV);
	CHECK(!(wc.wc_flags & (IBV_WC_WITH_IMM | IBV_WC_WITH_INV)));
	verify(peer->buffer);
	return wc;
}

struct ibv_wc send_message(struct end *end, size_t len)
{
	return send_with(end, len, 0);
}

void rdma(struct end *end, enum ibv_wr_opcode opcode, size_t offset, size_t len)
{
	struct ibv_send_wr *wr = request(end, opcode, offset, len);
	bool reads = opcode == IBV_WR_RDMA_READ;
	struct buffer *from = reads ? end->peer->buffer : end->buffer;
	struct buffer *to = reads ? end->buffer : end->peer->buffer;
	struct ibv_wc wc;

	scramble(from, offset, len);
	post(end, wr);
	wc = expect_sent(end, wr);
	if (reads) {
		CHECK_EQ(wc.byte_len, len);
	} else {
		/* An ACK may overtake the bytes on their way to memory; a read may not. */
		post_and_wait(end, request(end, IBV_WR_RDMA_READ, 0, 0));
	}
	expect_copy(to, from, offset, len);
	verify(to);
}

/* Each piece has its own share of the buffer, taken backwards so that order matters. */
void deal_pieces(struct end *end, struct ibv_sge *list, int count, size_t len)
{
	size_t share = end->buffer->len / count;

	CHECK(count <= MAX_SGE && len >= (size_t)count);
	for (int i = 0, left = count; i < count; i++, left--) {
		size_t piece = left == 1 ? len : 1 + random_below(len / left);
		size_t offset = (left - 1) * share;

		CHECK(piece < share);
		offset += random_below(share - piece);
		list[i] = buffer_sge(end->buffer, offset, piece);
		scramble(end->buffer, offset, piece);
		len -= piece;
	}
}

void expect_pieces(struct end *to, const struct ibv_sge *scatter, int nr_scatter,
		   const struct ibv_sge *gather, int nr_gather)
{
	const struct buffer *from = to->peer->buffer;
	uint8_t *message = zalloc(from->len);
	size_t len = 0, done = 0;

	for (int i = 0; i < nr_gather; len += gather[i++].length)
		memcpy(message + len, from->expected + (gather[i].addr - from->iova),
		       gather[i].length);
	for (int i = 0; i < nr_scatter && done < len; done += scatter[i++].length)
		expect_bytes(to->buffer, scatter[i].addr - to->buffer->iova, message + done,
			     MIN(scatter[i].length, len - done));
	free(message);
}

void settle(void)
{
	static struct end *bystander;

	if (!bystander)
		bystander = pair_connected(SHAPE(.buffer_len = KIB));
	send_message(bystander, 1);
	/* A firmware command ends with an interrupt, which follows earlier events. */
	query(bystander);
}

/* An IPv4 header fills the second half of the room for a GRH. */
union ibv_gid received_dgid(const void *header)
{
	union ibv_gid gid = { .raw = { [10] = 0xff, [11] = 0xff } };
	const uint8_t *end = (const uint8_t *)header + GRH_BYTES;
	size_t len = over_ipv4() ? sizeof(struct in_addr) : sizeof(gid);

	memcpy(gid.raw + sizeof(gid) - len, end - len, len);
	return gid;
}
