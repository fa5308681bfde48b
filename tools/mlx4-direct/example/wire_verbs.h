/* SPDX-License-Identifier: GPL-2.0 */
/* Messages through plain libibverbs: the baseline for wire_direct.h. */
#ifndef KV_WIRE_VERBS_H
#define KV_WIRE_VERBS_H

#include <err.h>
#include <stdlib.h>

#include "connect.h"

struct wire {
	struct kv_connection *connection;
	unsigned int sent;
	enum ibv_wc_status error;	/* of the first completion that failed */
};

static inline void wire_open(struct wire *wire, struct kv_connection *connection)
{
	*wire = (struct wire){ .connection = connection };
}

static inline void wire_close(struct wire *wire)
{
	wire->connection = NULL;
}

static inline void wire_post_receive(struct wire *wire, void *buffer)
{
	struct ibv_sge sge = { (uintptr_t)buffer, KV_MAX_MESSAGE, wire->connection->mr->lkey };
	struct ibv_recv_wr wr = { .wr_id = sge.addr, .sg_list = &sge, .num_sge = 1 }, *bad;

	if (ibv_post_recv(wire->connection->qp, &wr, &bad))
		errx(EXIT_FAILURE, "cannot post a receive");
}

static inline int wire_send(struct wire *wire, const void *message, uint32_t length)
{
	struct ibv_sge sge = { .addr = (uintptr_t)message, .length = length };
	struct ibv_send_wr wr, *bad;
	int error;

	/* A send reads no other member, and an initializer would clear 128 bytes. */
	wr.wr_id = 0;
	wr.next = NULL;
	wr.sg_list = &sge;
	wr.num_sge = 1;
	wr.opcode = IBV_WR_SEND;
	wr.send_flags = IBV_SEND_INLINE | (wire->sent % KV_SIGNAL_EVERY ? 0 : IBV_SEND_SIGNALED);
	error = ibv_post_send(wire->connection->qp, &wr, &bad);
	wire->sent += !error;
	return error;
}

static inline void *wire_receive(struct wire *wire, uint32_t *length)
{
	struct ibv_wc wc;

	while (ibv_poll_cq(wire->connection->cq, 1, &wc) == 1) {
		if (wc.status != IBV_WC_SUCCESS) {
			wire->error = wire->error ?: wc.status;
		} else if (wc.opcode & IBV_WC_RECV) {
			*length = wc.byte_len;
			return (void *)(uintptr_t)wc.wr_id;
		}
	}
	return NULL;
}

#endif
