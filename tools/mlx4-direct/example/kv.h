/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The key-value protocol. A request and its reply are each one inline send. UC drops what it
 * cannot deliver, so a client repeats a request until it has a reply with that request's ID.
 */
#ifndef KV_H
#define KV_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#ifdef KV_PLAIN_VERBS
#include "wire_verbs.h"
#else
#include "wire_direct.h"
#endif

#define KV_KEY_BYTES	24
#define KV_HEADER_BYTES	32
#define KV_MAX_VALUE	(KV_MAX_MESSAGE - KV_HEADER_BYTES)
#define KV_LOG_SLOTS	12
#define KV_SLOTS	(1 << KV_LOG_SLOTS)
#define KV_GOLDEN_RATIO	0x9e3779b97f4a7c15ULL

enum kv_code { KV_GET, KV_PUT, KV_OK, KV_NOT_FOUND, KV_FULL, KV_BAD_REQUEST };

/* The value's length follows from the message's. The ID is only echoed, in any byte order. */
struct kv_message {
	uint32_t id;
	uint8_t code;
	uint8_t reserved[3];
	char key[KV_KEY_BYTES];	/* padded with NULs */
	char value[KV_MAX_VALUE];
};

/* A slot keeps the whole reply to a KV_GET, which is then sent with no further copy. */
struct kv_slot {
	uint32_t length;	/* 0 while the slot is empty */
	struct kv_message reply;
};

/* Returns the key's slot, or else an empty one, or NULL if the store is full. */
static inline struct kv_slot *kv_find(struct kv_slot *slots, const char *key)
{
	uint64_t words[KV_KEY_BYTES / sizeof(uint64_t)], hash = 0;

	memcpy(words, key, sizeof(words));
	for (size_t i = 0; i < sizeof(words) / sizeof(*words); i++)
		hash = (hash ^ words[i]) * KV_GOLDEN_RATIO;
	hash >>= 64 - KV_LOG_SLOTS;

	for (size_t probes = 0; probes < KV_SLOTS; probes++) {
		struct kv_slot *slot = &slots[(hash + probes) % KV_SLOTS];

		if (!slot->length || !memcmp(slot->reply.key, key, KV_KEY_BYTES))
			return slot;
	}
	return NULL;
}

/* Returns the reply, which may be the request's own header, and changes @length to the reply's. */
static inline const struct kv_message *kv_execute(struct kv_slot *slots, struct kv_message *request,
						  uint32_t *length)
{
	struct kv_slot *slot = kv_find(slots, request->key);

	if (*length < KV_HEADER_BYTES || request->code > KV_PUT) {
		request->code = KV_BAD_REQUEST;
	} else if (request->code == KV_PUT && slot) {
		request->code = KV_OK;
		memcpy(&slot->reply, request, *length);
		slot->length = *length;
	} else if (!slot || !slot->length) {
		request->code = request->code == KV_PUT ? KV_FULL : KV_NOT_FOUND;
	} else {
		slot->reply.id = request->id;
		*length = slot->length;
		return &slot->reply;
	}
	*length = KV_HEADER_BYTES;
	return request;
}

static inline void kv_post_receives(struct wire *wire)
{
	for (int i = 0; i < KV_DEPTH; i++)
		wire_post_receive(wire, wire->connection->buffers[i]);
}

/* Answers a request if one has come, and returns whether it has. */
static inline bool kv_serve_one(struct wire *wire, struct kv_slot *slots)
{
	uint32_t length;
	struct kv_message *request = wire_receive(wire, &length);
	const struct kv_message *reply;

	if (!request)
		return false;

	reply = kv_execute(slots, request, &length);
	/* A full send queue loses the reply, as the wire may, and the client asks again. */
	wire_send(wire, reply, length);
	wire_post_receive(wire, request);
	return true;
}

/*
 * Returns the reply to @request if it has come, and drops older ones. Give its buffer back with
 * wire_post_receive().
 */
static inline struct kv_message *kv_take_reply(struct wire *wire, const struct kv_message *request,
					       uint32_t *length)
{
	struct kv_message *reply;

	while ((reply = wire_receive(wire, length))) {
		if (*length >= KV_HEADER_BYTES && reply->id == request->id)
			return reply;
		wire_post_receive(wire, reply);
	}
	return NULL;
}

#endif
