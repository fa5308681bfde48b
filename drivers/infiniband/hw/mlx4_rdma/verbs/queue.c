// SPDX-License-Identifier: GPL-2.0
/* The memory of a QP, CQ, SRQ or WQ: a buffer with its MTTs, and a doorbell record. */
#include "verbs/verbs.h"

/* A kernel buffer up to this size is contiguous. A larger one is allocated page by page. */
#define MAX_DIRECT_BYTES	(2 * PAGE_SIZE)
#define MTTS_ON_STACK		16

static int alloc_mtts(struct mlx4r_dev *dev, int npages, int page_shift, struct mlx4_mtt *mtt)
{
	u32 mark;
	int err;

	do {
		mark = mlx4r_mr_pin_mark(dev);
		err = mlx4_mtt_init(dev->mdev, npages, page_shift, mtt);
	} while (err && mlx4r_mr_pin_gave_way(dev, mark));
	if (err)
		mlx4r_report_no_mtts(dev, npages);
	return err;
}

static int pin_user_buffer(struct mlx4r_dev *dev, struct mlx4r_buffer *buffer,
			   const struct mlx4r_queue_attr *attr)
{
	struct mlx4r_pinned pinned;
	int err;

	err = mlx4r_pin(dev, attr->ucmd.ring, buffer->bytes, 0,
			attr->hca_writes ? IB_ACCESS_LOCAL_WRITE : 0, &pinned);
	if (err)
		return err;
	if (attr->base_pages_only) {
		pinned.npages = ib_umem_num_pages(pinned.umem);
		pinned.page_shift = PAGE_SHIFT;
	}

	err = alloc_mtts(dev, pinned.npages, pinned.page_shift, &buffer->mtt);
	if (err)
		goto unpin;

	err = mlx4r_write_mtts(dev, &pinned, &buffer->mtt);
	if (err)
		goto free_mtts;

	buffer->umem = pinned.umem;
	return 0;

free_mtts:
	mlx4_mtt_cleanup(dev->mdev, &buffer->mtt);
unpin:
	ib_umem_release(pinned.umem);
	return err;
}

/* mlx4_buf_write_mtt() allocates its list of pages, however short. */
static int write_kernel_mtts(struct mlx4r_dev *dev, struct mlx4r_buffer *buffer)
{
	struct mlx4_buf *buf = &buffer->kernel;
	u64 pages[MTTS_ON_STACK];
	int i;

	if (buf->npages > MTTS_ON_STACK)
		return mlx4_buf_write_mtt(dev->mdev, &buffer->mtt, buf);

	for (i = 0; i < buf->npages; i++)
		pages[i] = mlx4r_buf_dma(buf, i << buf->page_shift);
	return mlx4_write_mtt(dev->mdev, &buffer->mtt, 0, buf->npages, pages);
}

static int alloc_kernel_buffer(struct mlx4r_dev *dev, struct mlx4r_buffer *buffer)
{
	struct mlx4_buf *buf = &buffer->kernel;
	int err;

	err = mlx4_buf_alloc(dev->mdev, buffer->bytes, MAX_DIRECT_BYTES, buf);
	if (err)
		return err;

	err = alloc_mtts(dev, buf->npages, buf->page_shift, &buffer->mtt);
	if (err)
		goto free_buf;

	err = write_kernel_mtts(dev, buffer);
	if (err)
		goto free_mtts;
	return 0;

free_mtts:
	mlx4_mtt_cleanup(dev->mdev, &buffer->mtt);
free_buf:
	mlx4_buf_free(dev->mdev, buffer->bytes, buf);
	return err;
}

int mlx4r_buffer_create(struct mlx4r_dev *dev, struct mlx4r_buffer *buffer,
			const struct mlx4r_queue_attr *attr)
{
	*buffer = (struct mlx4r_buffer) { .bytes = attr->bytes };
	if (!attr->ucontext)
		return alloc_kernel_buffer(dev, buffer);

	if (!PAGE_ALIGNED(attr->ucmd.ring)) {
		ibdev_dbg(&dev->ibdev, "the queue buffer at %#llx is not page-aligned\n",
			  attr->ucmd.ring);
		return -EINVAL;
	}
	return pin_user_buffer(dev, buffer, attr);
}

void mlx4r_buffer_destroy(struct mlx4r_dev *dev, struct mlx4r_buffer *buffer)
{
	mlx4_mtt_cleanup(dev->mdev, &buffer->mtt);
	if (buffer->umem)
		ib_umem_release(buffer->umem);
	else
		mlx4_buf_free(dev->mdev, buffer->bytes, &buffer->kernel);
}

int mlx4r_queue_create(struct mlx4r_dev *dev, struct mlx4r_queue *queue,
		       const struct mlx4r_queue_attr *attr)
{
	int err;

	err = mlx4r_db_create(dev, &queue->db, attr);
	if (err)
		return err;

	err = mlx4r_buffer_create(dev, &queue->buffer, attr);
	if (err)
		mlx4r_db_destroy(dev, &queue->db);
	return err;
}

void mlx4r_queue_destroy(struct mlx4r_dev *dev, struct mlx4r_queue *queue)
{
	mlx4r_buffer_destroy(dev, &queue->buffer);
	mlx4r_db_destroy(dev, &queue->db);
}
