// SPDX-License-Identifier: GPL-2.0
/* Input from the wire: InfiniBand packets, MADs, Ethernet frames and RoCE. */
#include "fuzz/input.h"
#include "transport/roce_frame.h"

#define ROCE_UDP_PORT	4791
#define MOST_BODY	(PACKET_MAX_PAYLOAD + PACKET_MAX_OVERHEAD)
#define NO_SUCH_QP	63

static struct pair qps[3];

/* The RC QP's requests get no answer but the input's. */
static void make_qps(void)
{
	static const u8 opcodes[] = { OP_READ, OP_ADD, OP_WRITE };

	qps[0] = pair_describe(RC, &host.cq);
	pair_connect(&qps[0], NO_SUCH_QP);
	qps[1] = pair_looped(UC, &host.cq);
	qps[2] = pair_looped(UD, &host.cq);
	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++) {
		struct wqe wqe = wqe_begin(opcodes[i]);

		wqe_add_remote(&wqe, DATA);
		if (opcodes[i] == OP_ADD)
			wqe_add64(&wqe, 1, 0);
		wqe_add_data(&wqe, DATA, opcodes[i] == OP_ADD ? sizeof(u64) : 5 * DATA_BYTES);
		post_send(&qps[0], &wqe);
	}
}

static struct packet *transport_packet(void)
{
	struct pair *qp = &qps[input_byte() % ARRAY_SIZE(qps)];
	u8 opcode = qp->context[1] << 5 ^ input_byte();
	struct packet *packet = local_packet(HOST_LID, opcode, PKEY_DEFAULT, qp->number);
	u8 *body = packet_put(packet, input_word() % MOST_BODY);

	field_set(packet->bytes, LRH_SLID, HOST_LID);
	field_set(packet->bytes + LRH_BYTES, BTH_MIGRATED, true);
	/* A valid key in the first extended header. Bytes past the packet's end are not sent. */
	if (qp->context[1] == UD)
		store_be32(body, HOST_QKEY);
	else
		store_be32(body + sizeof(u64), HOST_KEY);
	post_receive(qp, DATA, input_word());
	return packet;
}

static struct packet *management_packet(void)
{
	enum mad_class class = input_flag() ? CLASS_SUBNET : CLASS_PERFORMANCE;
	u16 dlid = input_byte() % (HOST_LID + 1);
	u8 method = input_flag() ? METHOD_SET : METHOD_GET;
	struct packet *packet;
	u8 mad[MAD_BYTES];

	mad_init(mad, class, method, input_byte(), 0);
	packet = mad_packet(HOST_LID, dlid, mad);
	input_overlay(packet->bytes + packet->length - MAD_BYTES, MAD_BYTES);
	return packet;
}

/* No fuzzer guesses a CRC, so the packet is sealed after the mutation. */
static void packet_arrives(void)
{
	struct packet *packet = input_flag() ? management_packet() : transport_packet();

	input_overlay(packet->bytes, packet->length);
	if (packet->length >= packet_bth_offset(packet) + BTH_BYTES)
		packet_seal(packet);
	input_overlay(packet->bytes, packet->length);
	if (packet_well_formed(packet))
		ca_port_send(&stations[0].port, packet);
	else
		packet_free(packet);
}

static struct packet *any_frame(void)
{
	static const u8 payload[UINT8_MAX];
	struct message message = { .traits = IS_SEND | IS_ONLY, .payload = payload };
	struct flow flow = { .to = HOST_MAC };
	struct packet frame;

	flow.source = input_flag() ? "10.0.0.1" : "fd00::1";
	flow.destination = flow.source;
	flow.tag = input_flag();
	flow.protocol = input_flag() ? IPPROTO_TCP : IPPROTO_UDP;
	flow.destination_port = ROCE_UDP_PORT;
	flow.payload = input_byte();
	if (input_flag()) {
		frame = frame_of(flow);
		return packet_clone(&frame);
	}

	message.length = flow.payload;
	message.route.dmac = HOST_MAC;
	message.route.tagged = flow.tag;
	message.route.roce_v2 = flow.protocol == IPPROTO_UDP;
	message.route.udp_destination = ROCE_UDP_PORT;
	return roce_build(&message);
}

static void frame_arrives(void)
{
	struct packet *frame = any_frame();
	struct roce_frame parsed;
	size_t cut;

	input_overlay(frame->bytes, frame->length);
	cut = input_byte();
	frame->length -= MIN(cut, frame->length);
	if (input_flag())
		roce_seal(frame);
	frame_pad(frame);
	roce_parse(frame, ROCE_UDP_PORT, &parsed);
	bridge_send(&station.port, frame);
}

void fuzz(void)
{
	bool ethernet = input_flag();

	if (ethernet) {
		start_ethernet();
		qps[0] = raw_started();
		rule_for_all(1, &qps[0]);
	} else {
		start_infiniband();
		make_qps();
	}
	while (input_left()) {
		(ethernet ? frame_arrives : packet_arrives)();
		let_card_work();
	}
}
