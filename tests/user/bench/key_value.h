/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One request and its reply in the key-value example, client and server together. Two files
 * include this, one for each of the example's wires. No poll is counted that finds the CQ empty.
 */
#include <stdio.h>

#include "example/kv.h"
#include "measure.h"

/* A multiple of KV_SIGNAL_EVERY, so that each sample has its share of send completions */
#define REQUESTS	KV_SIGNAL_EVERY
#define ROUNDS		9
#define SHORT_VALUE	32

static struct kv_connection connections[2];
static struct wire client, server;
static struct kv_slot slots[KV_SLOTS];
static struct kv_message asked, *answer;
static uint32_t asked_bytes, answer_bytes;

static void send_request(void)
{
	asked.id++;
	wire_send(&client, &asked, asked_bytes);
}

static void serve_request(void)
{
	kv_serve_one(&server, slots);
}

static void take_answer(void)
{
	answer = kv_take_reply(&client, &asked, &answer_bytes);
	if (answer)
		wire_post_receive(&client, answer);
}

static void do_nothing(void)
{
}

/* The model takes a firmware command only after the doorbells before it. */
static __attribute__((__noipa__)) uint64_t count_step(void (*step_of_kv)(void))
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;
	uint64_t start;

	CHECK_EQ(ibv_query_qp(connections[0].qp, &attr, IBV_QP_STATE, &init), 0);
	start = thread_nanoseconds();
	step_of_kv();
	return thread_nanoseconds() - start;
}

static void measure_requests(const char *verb, enum kv_code code, uint32_t value_bytes)
{
	double samples[ROUNDS] = {};
	char work[80];

	asked.code = code;
	asked_bytes = KV_HEADER_BYTES + (code == KV_PUT ? value_bytes : 0);
	for (int i = 0; i < ROUNDS * REQUESTS; i++) {
		double *sample = &samples[i / REQUESTS];

		if (code == KV_PUT)
			memset(asked.value, i, value_bytes);
		*sample += count_step(send_request);
		*sample += count_step(serve_request);
		*sample += count_step(take_answer);
		*sample -= 3.0 * count_step(do_nothing);
		CHECK(answer && answer->code == KV_OK);
		CHECK_EQ(answer_bytes, KV_HEADER_BYTES + (code == KV_GET ? value_bytes : 0));
		CHECK(code == KV_PUT || !memcmp(answer->value, asked.value, value_bytes));
	}
	snprintf(work, sizeof(work), "key-value: %s %u bytes, and the reply", verb, value_bytes);
	figure(work, "instructions", median(samples, ROUNDS) / REQUESTS);
}

static void measure_key_value(const char *subject)
{
	struct wire *wires[] = { &client, &server };

	name_subject(subject);
	for (int i = 0; i < 2; i++) {
		kv_create(&connections[i], dev.context, dev.port, dev.gid_index);
		wire_open(wires[i], &connections[i]);
		kv_post_receives(wires[i]);
	}
	for (int i = 0; i < 2; i++)
		CHECK(kv_connect(&connections[i], &connections[!i].address));

	strcpy(asked.key, "a key");
	measure_requests("put", KV_PUT, SHORT_VALUE);
	measure_requests("get", KV_GET, SHORT_VALUE);
	measure_requests("put", KV_PUT, KV_MAX_VALUE);
	measure_requests("get", KV_GET, KV_MAX_VALUE);
	for (int i = 0; i < 2; i++) {
		wire_close(wires[i]);
		kv_destroy(&connections[i]);
	}
}
