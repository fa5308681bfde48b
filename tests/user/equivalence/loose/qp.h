/* SPDX-License-Identifier: GPL-2.0 */
/* QPs for the steps of the differential test. */
#ifndef EQUIVALENCE_LOOSE_QP_H
#define EQUIVALENCE_LOOSE_QP_H

#include "../transitions.h"
#include "loose.h"

void describe_type(enum ibv_qp_type type);
/* Returns the QPN. */
uint32_t start_xrc_target(uint32_t xrcd);
/* With the required attributes only. Returns the errno. */
int try_transition(struct qp *qp, const struct transition *transition);
void try_query(const struct qp *qp);

#endif
