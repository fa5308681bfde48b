/* SPDX-License-Identifier: GPL-2.0 */
/* An end of the fixture whose queues mlx4-direct has taken. Its peer stays with libibverbs. */
#ifndef TESTS_TAKEN_H
#define TESTS_TAKEN_H

#include <mlx4_direct.h>

#include "lib/fixture.h"

/* Several laps of each ring that SMALL() makes, CQs included */
#define ROUNDS		150
#define MAX_INLINE	200
#define SMALL(...)	SHAPE(.cap.max_send_wr = 4, .cap.max_recv_wr = 4, .send_cq = cq_new(7), \
			      .recv_cq = cq_new(7), __VA_ARGS__)

struct taken {
	struct end *end;
	struct mlx4d_qp *qp;
	struct mlx4d_qp_attr attr;
	struct mlx4d_dest dest;
};

/* Fails the test with mlx4d_last_error() if @object is NULL. */
void *granted(void *object);
/* Takes whichever of the end's CQs and SRQ @attr lacks, and then its QP. */
struct taken *take(struct end *end, struct mlx4d_qp_attr attr);
/* A connected pair of small ends. Takes the first, with a BlueFlame register if there is one. */
struct taken *taken_pair(enum ibv_qp_type type, uint32_t max_inline, uint32_t max_sge);

struct mlx4d_send_wr translate(const struct taken *taken, const struct ibv_send_wr *wr);
/* Posts the whole list, with one doorbell. */
void taken_post(struct taken *taken, const struct ibv_send_wr *wr);
struct mlx4d_wc taken_wc(struct mlx4d_cq *cq, uint64_t id, enum ibv_wc_status status);
struct mlx4d_wc taken_post_and_wait(struct taken *taken, const struct ibv_send_wr *wr,
				    enum ibv_wc_opcode opcode);
void expect_refusal(bool failed, int error, const char *words);
long model_counter(const char *name);

#endif
