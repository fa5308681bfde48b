// SPDX-License-Identifier: GPL-2.0
/* A key-value client that puts values with inline RDMA writes over UC. */
#include "lib/fixture.h"

#define MAX_VALUE	800
#define CLIENTS		2
#define SIGNAL_EVERY	16
#define DEPTH		(4 * SIGNAL_EVERY)

static size_t slot_of(size_t len)
{
	/* A gap after each value shows a write that runs over. */
	return len * (len + 1) / 2;
}

/* UC has no reads or atomics, yet such programs ask for those rights. */
static struct end *client_new(struct buffer *store)
{
	struct end *client = pair_new(SHAPE(.type = IBV_QPT_UC, .buffer_len = KIB,
					    .cap.max_send_wr = DEPTH,
					    .cap.max_inline_data = MAX_VALUE));

	CHECK(client->cap.max_inline_data >= MAX_VALUE);
	CHECK_EQ(client->attr.qp_access_flags, REMOTE_RIGHTS);
	add_grh(&client->attr.ah_attr, port_gid(dev.port));
	add_grh(&client->peer->attr.ah_attr, port_gid(dev.port));
	client->peer->buffer = store;
	connect_pair(client);
	return client;
}

static void put(struct end *client, size_t len, bool signalled)
{
	struct ibv_send_wr *wr = request(client, IBV_WR_RDMA_WRITE, 0, len);

	/* The same bytes are rewritten at once for the next value, as inline allows. */
	scramble(client->buffer, 0, len);
	expect_bytes(client->peer->buffer, slot_of(len), client->buffer->data, len);
	wr->wr.rdma.remote_addr += slot_of(len);
	wr->send_flags = IBV_SEND_INLINE | (signalled ? IBV_SEND_SIGNALED : 0);
	post(client, wr);
	if (signalled)
		expect_sent(client, wr);
}

/* Nothing acknowledges a UC write; a send behind it tells the server to look. */
static void commit(struct end *client)
{
	uint64_t id = post_receive(client->peer, 0, 0);

	post_and_wait(client, request(client, IBV_WR_SEND, 0, 0));
	expect_received(client->peer, id, 0, 0);
}

TEST(key_value_client_puts_values_of_every_size)
{
	struct buffer *store = buffer_new(dev.pd, slot_of(MAX_VALUE + 1), ALL_RIGHTS);
	struct end *clients[CLIENTS];
	size_t lens[MAX_VALUE] = { };

	for (int i = 0; i < CLIENTS; i++)
		clients[i] = client_new(store);
	/* Shuffled, so that short WQEs take the places of long ones. */
	for (size_t i = 0; i < MAX_VALUE; i++) {
		size_t other = random_below(i + 1);

		lens[i] = lens[other];
		lens[other] = i + 1;
	}
	for (size_t i = 0; i < MAX_VALUE; i++)
		put(clients[i % CLIENTS], lens[i], i / CLIENTS % SIGNAL_EVERY == 0);
	for (int i = 0; i < CLIENTS; i++)
		commit(clients[i]);
	verify(store);
}
