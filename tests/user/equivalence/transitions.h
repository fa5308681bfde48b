/* SPDX-License-Identifier: GPL-2.0 */
#ifndef EQUIVALENCE_TRANSITIONS_H
#define EQUIVALENCE_TRANSITIONS_H

#include "script.h"

struct qp {
	enum ibv_qp_type type;
	uint32_t handle;
	uint32_t number;
	enum ibv_qp_state state;
	uint8_t port;
	/* An RSS QP, which cannot be queried */
	bool is_rss;
};

struct qp_request {
	struct ib_uverbs_ex_create_qp core;
	struct mlx4_ib_create_qp driver;
};

enum {
	RESET_TO_INIT, INIT_TO_INIT, INIT_TO_RTR, RTR_TO_RTS, RTS_TO_RTS, RTS_TO_SQD, SQD_TO_SQD,
	SQD_TO_RTS, TRANSITIONS
};

struct transition {
	enum ibv_qp_state to;
	int required, optional;
};

/* qps.c */
struct qp_request qp_request(enum ibv_qp_type type);
struct qp qp_new(struct qp_request request);

/* transitions.c */
extern const struct transition transitions[TRANSITIONS];

int required_in(const struct qp *qp, const struct transition *transition);
int optional_in(const struct qp *qp, const struct transition *transition);
/* Every attribute has a valid, pseudo-random value. */
struct ib_uverbs_modify_qp qp_modify_request(struct qp *qp, enum ibv_qp_state to, int mask);
/* From RESET to the state in which @transition begins. */
void qp_walk_until(struct qp *qp, const struct transition *transition);
/* From RESET through every state to ERR, with the required attributes only. */
void qp_walk(struct qp *qp);
/* Each transition with each optional attribute alone, and with all of them. */
void qp_walk_every_way(struct qp *qp);
void qp_start(struct qp *qp);
void qp_start_receiving(struct qp *qp);

#endif
