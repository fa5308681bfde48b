/* SPDX-License-Identifier: GPL-2.0 */
/* A benchmark of the kernel's verbs. It knows no driver. */
#ifndef KBENCH_BENCH_H
#define KBENCH_BENCH_H

#include <rdma/ib_verbs.h>

#define PORT		1
#define DEPTH		64
#define MR_PAGES	16

extern struct ib_pd *bench_pd;

/* objects.c */
struct rdma_ah_attr own_address(void);
struct ib_cq *new_cq(void);
struct ib_srq *new_srq(void);
struct ib_qp *new_qp(enum ib_qp_type type, struct ib_cq *send_cq, struct ib_cq *recv_cq,
		     struct ib_srq *srq);
int objects_start(void);
void objects_stop(void);
int object_make(const char *kind);
/* Destroys the oldest. */
int object_unmake(void);

/* data.c */
int data_start(struct dentry *directory);
void data_stop(void);
/* One round of @batch requests, whose costs are then in the directory's files. */
int data_round(const char *kind, unsigned int batch);

#endif
