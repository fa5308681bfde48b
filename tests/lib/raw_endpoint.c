// SPDX-License-Identifier: GPL-2.0
/* Sends frames from raw packet QPs, and takes them from QPs and WQs. */
#include "packet.h"

#define WITNESS	UNICAST(0xfd)

struct end *raw_endpoint_new(const struct shape *shape)
{
	struct shape raw = *shape;
	struct end *end;

	raw.type = IBV_QPT_RAW_PACKET;
	end = end_new(&raw);
	end->peer = end;
	raise_to(end, IBV_QPS_RTS);
	return end;
}

struct end *remote_endpoint(void)
{
	static struct end *remote;

	require_second_port();
	if (!remote)
		remote = raw_endpoint_new(SHAPE(.port = dev.other_port));
	return remote;
}

struct ibv_send_wr *frame_request(struct end *from, const struct frame *frame)
{
	memcpy(from->buffer->data, frame->bytes, frame->len);
	accept_bytes(from->buffer, 0, frame->len);
	return request(from, IBV_WR_SEND, 0, frame->len);
}

void send_frame_from(struct end *from, const struct frame *frame)
{
	post_and_wait(from, frame_request(from, frame));
}

struct frame *send_frame(struct frame *frame)
{
	send_frame_from(remote_endpoint(), frame);
	return frame;
}

static uint8_t *slot_at(const struct inbox *inbox, uint64_t slot)
{
	CHECK(slot < INBOX_DEPTH);
	return (uint8_t *)inbox->slots->addr + slot * FRAME_ROOM;
}

static void post_slot(struct inbox *inbox, uint64_t slot)
{
	struct ibv_sge sge = { (uintptr_t)slot_at(inbox, slot), FRAME_ROOM, inbox->slots->lkey };
	struct ibv_recv_wr wr = { .wr_id = slot, .sg_list = &sge, .num_sge = 1 }, *bad;

	if (inbox->wq)
		CHECK_EQ(ibv_post_wq_recv(inbox->wq, &wr, &bad), 0);
	else
		CHECK_EQ(ibv_post_recv(inbox->end->qp, &wr, &bad), 0);
}

void inbox_fill(struct inbox *inbox)
{
	for (int slot = 0; slot < INBOX_DEPTH; slot++)
		post_slot(inbox, slot);
}

static struct inbox *inbox_with_slots(void)
{
	struct inbox *inbox = zalloc(sizeof(*inbox));
	size_t len = INBOX_DEPTH * FRAME_ROOM;

	inbox->slots = keep(MR, ibv_reg_mr(dev.pd, pages_new(len), len, IBV_ACCESS_LOCAL_WRITE));
	return inbox;
}

struct inbox *inbox_on(struct end *end)
{
	struct inbox *inbox = inbox_with_slots();

	inbox->end = end;
	inbox->cq = end->recv_cq;
	inbox_fill(inbox);
	return inbox;
}

struct inbox *inbox_new(void)
{
	return inbox_on(raw_endpoint_new(SHAPE(.cap.max_recv_wr = INBOX_DEPTH)));
}

struct inbox *inbox_with_wq(uint32_t create_flags)
{
	struct inbox *inbox = inbox_with_slots();
	struct ibv_wq_init_attr init = {
		.wq_type = IBV_WQT_RQ,
		.max_wr = INBOX_DEPTH,
		.max_sge = 1,
		.pd = dev.pd,
		.cq = cq_new(2 * INBOX_DEPTH),
		.comp_mask = IBV_WQ_INIT_ATTR_FLAGS,
		.create_flags = create_flags,
	};

	inbox->cq = init.cq;
	inbox->wq = keep(WQ, ibv_create_wq(dev.context, &init));
	return inbox;
}

static bool poll_frame(struct inbox *inbox)
{
	struct ibv_wc *wc = &inbox->wc;

	while (ibv_poll_cq(inbox->cq, 1, wc)) {
		CHECK_EQ(wc->status, IBV_WC_SUCCESS);
		CHECK_EQ(wc->opcode, IBV_WC_RECV);
		CHECK_EQ(wc->qp_num, inbox->wq ? inbox->wq->wq_num : inbox->end->qp->qp_num);
		CHECK(wc->byte_len <= FRAME_ROOM);
		memcpy(inbox->bytes, slot_at(inbox, wc->wr_id), wc->byte_len);
		post_slot(inbox, wc->wr_id);
		if (frame_is_ours(inbox->bytes, wc->byte_len))
			return true;
	}
	return false;
}

void take_frame(struct inbox *inbox)
{
	uint64_t deadline = wait_begin();

	while (!poll_frame(inbox))
		wait_more(deadline, "a frame");
}

void expect_frame(struct inbox *inbox, const struct frame *frame)
{
	take_frame(inbox);
	check_frame(inbox->bytes, inbox->wc.byte_len, frame);
}

/* Frames on one path stay in order, so a later one shows that the earlier ones are done. */
void expect_no_frame(struct inbox *inbox)
{
	static struct inbox *witness;

	if (!witness)
		witness = inbox_for(rule_for(WITNESS));
	expect_frame(witness, send_frame(FRAME(.to = WITNESS)));
	while (poll_frame(inbox))
		if (memcmp(inbox->bytes, WITNESS.bytes, ETH_ALEN))
			fail("a frame of %u bytes arrived where none should", inbox->wc.byte_len);
}
