// SPDX-License-Identifier: GPL-2.0
/*
 * rdma-exchange server|client ADDRESS PORT
 *
 * Two ends of an RC connection write, send, read and do both atomics on each
 * other, and check every byte. The client starts one round for each line of its
 * input, which is the length of that round's messages. It needs nothing of a
 * particular adapter.
 */
#include <err.h>
#include <inttypes.h>
#include <rdma/rdma_verbs.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/random.h"

#define LENGTH_MAX	65536
/* The other end is never more than three messages ahead. */
#define INBOXES		4
#define RETRIES_MAX	7
/* Both change each half of the word, so that swapped halves or bytes show. */
#define ADDEND		UINT64_C(0x0000010200000304)
#define SWAP_STEP	UINT64_C(0x0005000000060000)

/* Both ends are of one byte order. */
struct greeting {
	uint64_t address;
	uint32_t key;
};

static struct memory {
	uint64_t word;			/* for the other end's atomics */
	uint64_t fetched;
	uint32_t length;		/* of the round; 0 after the last */
	uint8_t source[LENGTH_MAX];
	uint8_t written[LENGTH_MAX];
	uint8_t read[LENGTH_MAX];
	uint8_t inboxes[INBOXES][LENGTH_MAX];
} memory;

static struct rdma_cm_id *id;
static struct ibv_mr *mr;
static struct greeting remote;
static unsigned int rounds;
static bool is_client;

#define REMOTE(field)	(remote.address + offsetof(struct memory, field))

static void must(int failed, const char *what)
{
	if (failed)
		err(EXIT_FAILURE, "%s", what);
}

static void expect(const char *what, uint64_t actual, uint64_t expected)
{
	if (actual != expected)
		errx(EXIT_FAILURE, "round %u: %s is %#" PRIx64 ", expected %#" PRIx64, rounds,
		     what, actual, expected);
}

/* What one end offers in this round: never zeros, and no two packets alike. */
static void make_pattern(uint8_t *bytes, bool of_client)
{
	random_seed(2 * rounds + of_client);
	memset(bytes, 0, LENGTH_MAX);
	for (uint32_t i = 0; i < memory.length; i++)
		bytes[i] = 1 + random_below(UINT8_MAX);
}

/* Also sees that nothing lies past the message, and clears the buffer for the next. */
static void expect_pattern(const char *what, uint8_t *bytes)
{
	static uint8_t expected[LENGTH_MAX];

	make_pattern(expected, !is_client);
	for (uint32_t i = 0; i < LENGTH_MAX; i++)
		if (bytes[i] != expected[i])
			errx(EXIT_FAILURE, "round %u: byte %u of the %s is %#x, expected %#x",
			     rounds, i, what, bytes[i], expected[i]);
	memset(bytes, 0, LENGTH_MAX);
}

static void expect_success(const char *what, const struct ibv_wc *wc)
{
	if (wc->status != IBV_WC_SUCCESS)
		errx(EXIT_FAILURE, "round %u: %s: %s", rounds, what, ibv_wc_status_str(wc->status));
}

static void complete(int post_failed, const char *what)
{
	struct ibv_wc wc;

	must(post_failed || rdma_get_send_comp(id, &wc) != 1, what);
	expect_success(what, &wc);
}

static void send_bytes(void *bytes, uint32_t length)
{
	complete(rdma_post_send(id, NULL, bytes, length, mr, 0), "send");
}

static void offer_inbox(uint8_t *inbox)
{
	memset(inbox, 0, LENGTH_MAX);
	must(rdma_post_recv(id, inbox, inbox, LENGTH_MAX, mr), "post a receive");
}

/* The caller offers the inbox again. */
static uint8_t *receive(uint32_t length)
{
	struct ibv_wc wc;

	must(rdma_get_recv_comp(id, &wc) != 1, "receive");
	expect_success("receive", &wc);
	expect("a message's length", wc.byte_len, length);
	return (uint8_t *)(uintptr_t)wc.wr_id;
}

static uint64_t atomic(enum ibv_wr_opcode opcode, uint64_t compare_add, uint64_t swap)
{
	struct ibv_sge sge = { (uintptr_t)&memory.fetched, sizeof(memory.fetched), mr->lkey };
	struct ibv_send_wr *bad, wr = {
		.opcode = opcode,
		.sg_list = &sge,
		.num_sge = 1,
		.wr.atomic = { REMOTE(word), compare_add, swap, remote.key },
	};

	memory.fetched = UINT64_MAX;
	complete(rdma_seterrno(ibv_post_send(id->qp, &wr, &bad)), "atomic");
	return memory.fetched;
}

/* An atomic that a retransmission has carried out twice shows in all later values. */
static void do_atomics(uint64_t before, uint64_t after)
{
	expect("the word before adding", atomic(IBV_WR_ATOMIC_FETCH_AND_ADD, ADDEND, 0), before);
	expect("the word at a wrong guess", atomic(IBV_WR_ATOMIC_CMP_AND_SWP, before, 0),
	       before + ADDEND);
	expect("the word before swapping",
	       atomic(IBV_WR_ATOMIC_CMP_AND_SWP, before + ADDEND, after), before + ADDEND);
}

static void do_round(void)
{
	uint64_t before = rounds * (ADDEND + SWAP_STEP), after = before + ADDEND + SWAP_STEP;
	uint32_t length = memory.length;
	uint8_t *inbox;

	make_pattern(memory.source, is_client);
	complete(rdma_post_write(id, NULL, memory.source, length, mr, 0, REMOTE(written),
				 remote.key), "write");
	do_atomics(before, after);
	send_bytes(memory.source, length);

	inbox = receive(length);
	expect_pattern("send", inbox);
	offer_inbox(inbox);
	expect_pattern("write", memory.written);
	expect("this end's word", memory.word, after);
	complete(rdma_post_read(id, NULL, memory.read, length, mr, 0, REMOTE(source), remote.key),
		 "read");
	expect_pattern("read", memory.read);

	/* Neither end goes on while the other still reads or checks. */
	send_bytes(memory.source, 1);
	offer_inbox(receive(1));
	printf("round %u: %u bytes are right\n", ++rounds, length);
}

static struct rdma_cm_id *create_endpoint(const char *address, const char *port)
{
	struct rdma_addrinfo *info, hints = {
		.ai_flags = is_client ? 0 : RAI_PASSIVE,
		.ai_port_space = RDMA_PS_TCP,
	};
	struct ibv_qp_init_attr attr = {
		.cap = { .max_send_wr = 1, .max_recv_wr = INBOXES,
			 .max_send_sge = 1, .max_recv_sge = 1 },
		.sq_sig_all = 1,
	};
	struct rdma_cm_id *endpoint;

	if (rdma_getaddrinfo(address, port, &hints, &info))
		errx(EXIT_FAILURE, "cannot resolve %s, port %s", address, port);
	must(rdma_create_ep(&endpoint, info, NULL, &attr), address);
	rdma_freeaddrinfo(info);
	return endpoint;
}

static void take_greeting(void)
{
	const struct rdma_conn_param *param = &id->event->param.conn;

	if (param->private_data_len < sizeof(remote))
		errx(EXIT_FAILURE, "the other end did not say where its memory is");
	memcpy(&remote, param->private_data, sizeof(remote));
}

/* @establish is rdma_connect() or rdma_accept(). */
static void join(int (*establish)(struct rdma_cm_id *, struct rdma_conn_param *))
{
	struct greeting greeting = { .address = (uintptr_t)&memory };
	struct rdma_conn_param param = {
		.private_data = &greeting,
		.private_data_len = sizeof(greeting),
		.responder_resources = 1,
		.initiator_depth = 1,
		.retry_count = RETRIES_MAX,
		.rnr_retry_count = RETRIES_MAX,
	};

	mr = ibv_reg_mr(id->pd, &memory, sizeof(memory),
			IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
			IBV_ACCESS_REMOTE_ATOMIC);
	must(!mr, "register memory");
	greeting.key = mr->rkey;
	for (unsigned int i = 0; i < INBOXES; i++)
		offer_inbox(memory.inboxes[i]);
	must(establish(id, &param), "connect");
	printf("connected: %s, QP %u\n", ibv_get_device_name(id->verbs->device), id->qp->qp_num);
}

static void run_server(struct rdma_cm_id *listener)
{
	must(rdma_listen(listener, 1) || rdma_get_request(listener, &id), "listen");
	take_greeting();
	join(rdma_accept);
	for (;;) {
		uint8_t *inbox = receive(sizeof(memory.length));

		memcpy(&memory.length, inbox, sizeof(memory.length));
		offer_inbox(inbox);
		if (!memory.length || memory.length > LENGTH_MAX)
			break;
		do_round();
	}
	expect("the last length", memory.length, 0);
}

static void run_client(void)
{
	struct rdma_cm_event *event;
	char line[32], *end;

	join(rdma_connect);
	take_greeting();
	while (fgets(line, sizeof(line), stdin)) {
		unsigned long length = strtoul(line, &end, 10);

		if (*end != '\n' || !length || length > LENGTH_MAX)
			errx(EXIT_FAILURE, "a line must be a length from 1 to %d", LENGTH_MAX);
		memory.length = length;
		send_bytes(&memory.length, sizeof(memory.length));
		do_round();
	}
	/* The last acknowledgment may be lost for good, so wait for the server to leave. */
	memory.length = 0;
	must(rdma_post_send(id, NULL, &memory.length, sizeof(memory.length), mr, 0), "send");
	must(rdma_get_cm_event(id->channel, &event), "wait for the server");
	expect("the last event", event->event, RDMA_CM_EVENT_DISCONNECTED);
	rdma_ack_cm_event(event);
}

int main(int argc, char **argv)
{
	if (argc != 4 || (strcmp(argv[1], "server") && strcmp(argv[1], "client")))
		errx(EXIT_FAILURE, "usage: rdma-exchange server|client ADDRESS PORT");
	setlinebuf(stdout);
	is_client = !strcmp(argv[1], "client");
	id = create_endpoint(argv[2], argv[3]);
	if (is_client)
		run_client();
	else
		run_server(id);
	printf("done after %u rounds\n", rounds);
	/* Leaving disconnects. */
	return EXIT_SUCCESS;
}
