/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The write() interface of uverbs, without libibverbs, which would
 * refuse many requests before the driver saw them. Calls return 0 or an errno.
 */
#ifndef TESTS_RAW_H
#define TESTS_RAW_H

#include <rdma/ib_user_verbs.h>
#include <rdma/mlx4-abi.h>

#include "fixture.h"

/* A ucontext with a PD and a CQ. No work is ever posted to its queues. */
struct raw {
	int fd;
	uint32_t pd;
	uint32_t cq;
	uint32_t srq_number;
	/* Buffer of the next queue. CONFIG_DMA_API_DEBUG reports a page that two queues share. */
	uint64_t ring;
	bool reuses_ring;
	uint64_t doorbell;
	/* A v3 reply is kept in the v4 form. */
	struct mlx4_ib_alloc_ucontext_resp context;
	/* The next command claims this many bytes fewer of driver data than it has. */
	size_t shorten_request;
	size_t shorten_reply;
};

/* One half of a command: the RDMA core's structure, then the driver's. */
struct raw_part {
	void *core;
	size_t core_len;
	void *driver;
	size_t driver_len;
};

struct raw_qp {
	struct ib_uverbs_create_qp core;
	struct mlx4_ib_create_qp driver;
	struct ib_uverbs_create_qp_resp reply;
};

int abi_version(void);
/* Opens the uverbs device, without allocating a ucontext. */
struct raw *raw_open(void);
struct raw *raw_new(void);

/* Fails the test if a byte past the reply changes. */
int raw_command(struct raw *raw, uint32_t command, struct raw_part in, struct raw_part out);
int raw_get_context(struct raw *raw);
int raw_alloc_pd(struct raw *raw);
/* Stores the new CQ's handle in @raw->cq. */
int raw_create_cq(struct raw *raw, uint32_t entries);
int raw_resize_cq(struct raw *raw, uint32_t entries);
int raw_create_srq(struct raw *raw, uint32_t max_wr, uint32_t max_sge);
/* A small, valid RC QP, to be edited. */
struct raw_qp raw_qp_request(const struct raw *raw);
int raw_create_qp(struct raw *raw, struct raw_qp *qp);

#endif
