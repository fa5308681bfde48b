/* SPDX-License-Identifier: GPL-2.0 */
/* Messages through mlx4-direct. wire_verbs.h has the same functions on plain libibverbs. */
#ifndef KV_WIRE_DIRECT_H
#define KV_WIRE_DIRECT_H

#include <err.h>
#include <stdlib.h>

#include <mlx4_direct.h>

#include "connect.h"

struct wire {
	struct kv_connection *connection;
	struct mlx4d_bf *bf;
	struct mlx4d_cq *cq;
	struct mlx4d_qp *qp;
	enum ibv_wc_status error;	/* of the first completion that failed */
};

static inline void wire_open(struct wire *wire, struct kv_connection *connection)
{
	struct mlx4d_qp_attr attr = {
		.signal_every = KV_SIGNAL_EVERY,
		.max_inline_data = KV_MAX_MESSAGE,
	};

	*wire = (struct wire){ .connection = connection };
	/* If there is no BlueFlame register, as on a VF, the QP uses doorbells. */
	wire->bf = mlx4d_alloc_bf(connection->pd->context);
	wire->cq = mlx4d_take_cq(connection->cq);
	attr.bf = wire->bf;
	attr.send_cq = wire->cq;
	attr.recv_cq = wire->cq;
	wire->qp = wire->cq ? mlx4d_take_qp(connection->qp, &attr) : NULL;
	if (!wire->qp)
		errx(EXIT_FAILURE, "%s", mlx4d_last_error());
}

static inline void wire_close(struct wire *wire)
{
	if (mlx4d_release_qp(wire->qp) || mlx4d_release_cq(wire->cq) || mlx4d_free_bf(wire->bf))
		errx(EXIT_FAILURE, "%s", mlx4d_last_error());
}

static inline void wire_post_receive(struct wire *wire, void *buffer)
{
	uint32_t lkey = wire->connection->mr->lkey;
	const struct ibv_sge sge = { (uintptr_t)buffer, KV_MAX_MESSAGE, lkey };

	if (mlx4d_post_recv(wire->qp, sge.addr, &sge, 1, 0))
		errx(EXIT_FAILURE, "cannot post a receive");
}

/* The message is inline, so it needs no MR, and its bytes may change at once. */
static inline int wire_send(struct wire *wire, const void *message, uint32_t length)
{
	const struct ibv_sge sge = { .addr = (uintptr_t)message, .length = length };
	const struct mlx4d_send_wr wr = {
		.opcode = MLX4D_SEND, .flags = MLX4D_INLINE_DATA, .sg_list = &sge, .num_sge = 1,
	};

	return mlx4d_post_send(wire->qp, &wr);
}

/* Returns the next message's buffer, or NULL. The completions of sends only return credits. */
static inline void *wire_receive(struct wire *wire, uint32_t *length)
{
	struct mlx4d_wc wc;

	while (mlx4d_poll_cq(wire->cq, 1, &wc)) {
		if (mlx4d_wc_status(&wc) != IBV_WC_SUCCESS) {
			wire->error = wire->error ?: mlx4d_wc_status(&wc);
		} else if (!mlx4d_wc_is_send(&wc)) {
			*length = mlx4d_wc_byte_len(&wc);
			return (void *)(uintptr_t)wc.wr_id;
		}
	}
	return NULL;
}

#endif
