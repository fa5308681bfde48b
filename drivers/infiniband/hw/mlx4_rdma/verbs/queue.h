/* SPDX-License-Identifier: GPL-2.0 */
/* The memory of a QP, CQ, SRQ or work queue: a buffer with its MTT, and a doorbell record. */
#ifndef MLX4R_QUEUE_H
#define MLX4R_QUEUE_H

#include <rdma/mlx4_rdma-abi.h>

#include "verbs/ucontext.h"

struct mlx4r_buffer {
	struct mlx4_mtt mtt;
	size_t bytes;
	/* A program's memory, or NULL for the kernel's */
	struct ib_umem *umem;
	struct mlx4_buf kernel;
};

/* Where software tells the card how far it has got. */
struct mlx4r_record {
	dma_addr_t dma;
	/* A program's page, or NULL for the kernel's */
	struct mlx4r_record_page *page;
	struct mlx4_db kernel;
	bool gone;
};

struct mlx4r_queue {
	struct mlx4r_buffer buffer;
	struct mlx4r_record record;
};

/* What a queue needs, and for a program where it has put that. */
struct mlx4r_queue_plan {
	size_t bytes;
	unsigned int record_words;	/* 0, 1 or 2 */
	bool card_writes;		/* CQEs, or received data inline */
	bool base_pages_only;
	struct mlx4r_ucontext *user;
	struct mlx4r_queue_request place;
};

int mlx4r_buffer_create(struct mlx4r_dev *dev, struct mlx4r_buffer *buffer,
			const struct mlx4r_queue_plan *plan);
void mlx4r_buffer_destroy(struct mlx4r_dev *dev, struct mlx4r_buffer *buffer);

/* @queue must be zeroed. */
int mlx4r_queue_create(struct mlx4r_dev *dev, struct mlx4r_queue *queue,
		       const struct mlx4r_queue_plan *plan);
void mlx4r_queue_destroy(struct mlx4r_dev *dev, struct mlx4r_queue *queue);

/* Its first word, or 0 if the queue has no record. */
u32 mlx4r_record_read(struct mlx4r_dev *dev, const struct mlx4r_record *record);

static inline bool mlx4r_queue_is_user(const struct mlx4r_queue *queue)
{
	return queue->buffer.umem;
}

/* Only the kernel's buffers can be reached. No WQE or CQE crosses a page. */
static __always_inline void *mlx4r_buffer_at(struct mlx4r_buffer *buffer, u32 offset)
{
	const struct mlx4_buf *pages = &buffer->kernel;

	/* As mlx4_buf_offset(), which the compiler would call, and whose offset has a sign. */
	if (pages->nbufs == 1)
		return pages->direct.buf + offset;
	return pages->page_list[offset / PAGE_SIZE].buf + offset % PAGE_SIZE;
}

#endif
