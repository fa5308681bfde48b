/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state of the queues. It is here only so that the fast path can be inline: a program
 * reads no member but a QP's first two. Any change to these structures needs a new soname.
 */
#ifndef MLX4_DIRECT_QUEUES_H
#define MLX4_DIRECT_QUEUES_H

#include <errno.h>
#include <stdbool.h>
#include <string.h>

#include <infiniband/mlx4dv.h>
#include <mlx4_direct/barrier.h>

#define MLX4D_INLINE		MLX4DV_ALWAYS_INLINE
#define mlx4d_unlikely(test)	__builtin_expect(!!(test), 0)

/* A program that is ported from libibverbs can keep its flags. */
enum mlx4d_flags {
	MLX4D_SIGNALED		= IBV_SEND_SIGNALED,
	MLX4D_SOLICITED		= IBV_SEND_SOLICITED,
	MLX4D_FENCE		= IBV_SEND_FENCE,
	MLX4D_INLINE_DATA	= IBV_SEND_INLINE,
	/* Another request follows at once, and its doorbell will serve this one too. */
	MLX4D_MORE		= 1 << 15,
};

enum {
	MLX4D_WQE_UNIT		= 16,
	MLX4D_WQE_CHUNK		= 64,
	MLX4D_CQ_INDEX_MASK	= 0xffffff,
};

/* A BlueFlame register. WQEs go to its two halves in turn. */
struct mlx4d_bf {
	uintptr_t next_half;
	uint32_t half_bytes;
	uint32_t users;
	struct ibv_context *context;
};

/* A power of two of WQEs. The HCA has 16 bits of a counter of WQEs. */
struct mlx4d_ring {
	uint8_t *wqes;
	uint64_t *wr_ids;
	uint32_t mask;
	uint32_t log_stride;
};

struct mlx4d_sq {
	struct mlx4d_ring ring;
	uint8_t *next;
	uint8_t *end;
	size_t stride;
	__be32 owner;		/* the owner bit of this lap */
	uint32_t *doorbell;
	struct mlx4d_bf *bf;
	__be32 doorbell_qpn;
	uint32_t max_wqe_bytes;
	/* The longest WQE that goes by BlueFlame: 1 without a register, 0 while a list is open */
	uint32_t bf_bytes;
	uint32_t bf_bytes_when_idle;
	/* A bit for each opcode that the QP allows, without and with a UD destination */
	uint32_t opcodes[2];
	uint32_t signal_every;
	uint32_t until_signal;
	/* How many more posts must stamp a WQE; max_wr after a WQE of several chunks */
	uint32_t stamping;
	uint32_t max_wr;
	uint32_t head;
	uint16_t limit;		/* the value of @head at which the queue is full */
};

struct mlx4d_rq {
	struct mlx4d_ring ring;
	__be32 *record;
	uint32_t max_sge;
	uint32_t head;
	uint32_t limit;		/* the oldest WQE's counter, plus the ring's size */
};

struct mlx4d_srq {
	struct mlx4d_ring ring;
	__be32 *record;
	uint32_t max_sge;
	uint32_t first_free;
	uint32_t last_free;
	uint16_t posted;
	uint32_t users;
	struct ibv_srq *verbs;
};

struct mlx4d_qp {
	struct ibv_qp *verbs;
	void *context;		/* the program's own */
	uint32_t qpn;
	struct mlx4d_srq *srq;
	struct mlx4d_sq sq;
	struct mlx4d_rq rq;
	struct mlx4d_cq *send_cq;
	struct mlx4d_cq *recv_cq;
};

struct mlx4d_cq {
	/* The CQEs' fields, which are in the second half of a CQE of 64 bytes */
	uint8_t *next;
	uint8_t *first;
	uint8_t *end;
	size_t stride;
	uint8_t owner;		/* the owner bit that makes @next valid */
	uint32_t consumed;
	__be32 *record;
	/* Indexed by the low bits of a QPN, of which there are enough to tell all QPs apart */
	struct mlx4d_qp **qps;
	uint32_t qpn_mask;
	uint32_t users;
	struct ibv_cq *verbs;
};

static MLX4D_INLINE uint8_t *mlx4d_wqe(const struct mlx4d_ring *ring, uint32_t index)
{
	return ring->wqes + (index << ring->log_stride);
}

/* A word that the HCA watches is stored whole, and once. */
static MLX4D_INLINE void mlx4d_store_word(void *word, __be32 value)
{
	*(volatile __be32 *)word = value;
}

#endif
