// SPDX-License-Identifier: GPL-2.0
/* The memory of a QP, CQ, SRQ or work queue: a buffer with its MTT, and a doorbell record. */
#include "verbs/queue.h"
#include "verbs/umem.h"

/* A kernel buffer up to this size is one allocation. A larger one comes page by page. */
#define CONTIGUOUS_BYTES	(2 * PAGE_SIZE)

/* A program packs many records into a page, which counts once against its limit. */
struct mlx4r_record_page {
	struct mlx4r_ucontext *owner;
	struct ib_umem *umem;
	unsigned int records;
};

static int alloc_mtts(struct mlx4r_dev *dev, int pages, int log_page, struct mlx4_mtt *mtt)
{
	int err = mlx4_mtt_init(dev->core, pages, log_page, mtt);

	if (err)
		mlx4r_report_no_mtts(dev, pages);
	return err;
}

static int pin_buffer(struct mlx4r_dev *dev, struct mlx4r_buffer *buffer,
		      const struct mlx4r_queue_plan *plan)
{
	struct mlx4r_pinned pinned;
	int err;

	err = mlx4r_pin_prefer_writable(dev, plan->place.ring, buffer->bytes, 0,
					plan->card_writes ? IB_ACCESS_LOCAL_WRITE : 0, &pinned);
	if (err)
		return err;
	if (plan->base_pages_only)
		mlx4r_use_base_pages(&pinned);

	err = alloc_mtts(dev, pinned.pages, pinned.log_page, &buffer->mtt);
	if (err)
		goto unpin;

	err = mlx4r_write_pages(dev, &pinned, &buffer->mtt);
	if (err)
		goto free_mtt;

	buffer->umem = pinned.umem;
	return 0;

free_mtt:
	mlx4_mtt_cleanup(dev->core, &buffer->mtt);
unpin:
	ib_umem_release(pinned.umem);
	return err;
}

static int allocate_buffer(struct mlx4r_dev *dev, struct mlx4r_buffer *buffer)
{
	struct mlx4_buf *pages = &buffer->kernel;
	int err;

	err = mlx4_buf_alloc(dev->core, buffer->bytes, CONTIGUOUS_BYTES, pages);
	if (err)
		return err;

	err = alloc_mtts(dev, pages->npages, pages->page_shift, &buffer->mtt);
	if (err)
		goto free_pages;

	err = mlx4_buf_write_mtt(dev->core, &buffer->mtt, pages);
	if (err)
		goto free_mtt;
	return 0;

free_mtt:
	mlx4_mtt_cleanup(dev->core, &buffer->mtt);
free_pages:
	mlx4_buf_free(dev->core, buffer->bytes, pages);
	return err;
}

int mlx4r_buffer_create(struct mlx4r_dev *dev, struct mlx4r_buffer *buffer,
			const struct mlx4r_queue_plan *plan)
{
	*buffer = (struct mlx4r_buffer) { .bytes = plan->bytes };
	if (!plan->user)
		return allocate_buffer(dev, buffer);

	if (!PAGE_ALIGNED(plan->place.ring)) {
		ibdev_dbg(&dev->ibdev, "the ring at %#llx does not start a page\n",
			  plan->place.ring);
		return -EINVAL;
	}
	return pin_buffer(dev, buffer, plan);
}

void mlx4r_buffer_destroy(struct mlx4r_dev *dev, struct mlx4r_buffer *buffer)
{
	mlx4_mtt_cleanup(dev->core, &buffer->mtt);
	if (buffer->umem)
		ib_umem_release(buffer->umem);
	else
		mlx4_buf_free(dev->core, buffer->bytes, &buffer->kernel);
}

static struct mlx4r_record_page *pin_record_page(struct mlx4r_dev *dev,
						 struct mlx4r_ucontext *user, u64 address)
{
	struct mlx4r_record_page *page;
	struct mlx4r_pinned pinned;
	int err;

	lockdep_assert_held(&user->mutex);
	err = mlx4r_pin_prefer_writable(dev, ALIGN_DOWN(address, PAGE_SIZE), PAGE_SIZE, 0, 0,
					&pinned);
	if (err)
		return ERR_PTR(err);

	page = kzalloc(sizeof(*page), GFP_KERNEL);
	err = page ? xa_insert(&user->record_pages, PHYS_PFN(address), page, GFP_KERNEL) : -ENOMEM;
	if (err) {
		kfree(page);
		ib_umem_release(pinned.umem);
		return ERR_PTR(err);
	}

	page->owner = user;
	page->umem = pinned.umem;
	return page;
}

static int pin_record(struct mlx4r_dev *dev, struct mlx4r_record *record,
		      const struct mlx4r_queue_plan *plan)
{
	struct mlx4r_ucontext *user = plan->user;
	u64 address = plan->place.record;
	struct mlx4r_record_page *page;

	/* A record that is aligned to its size cannot cross a page. */
	if (!IS_ALIGNED(address, plan->record_words * sizeof(__be32))) {
		ibdev_dbg(&dev->ibdev, "the doorbell record at %#llx is misaligned\n", address);
		return -EINVAL;
	}

	guard(mutex)(&user->mutex);
	page = xa_load(&user->record_pages, PHYS_PFN(address)) ?:
	       pin_record_page(dev, user, address);
	if (IS_ERR(page))
		return PTR_ERR(page);

	page->records++;
	record->page = page;
	record->dma = sg_dma_address(page->umem->sgt_append.sgt.sgl) + offset_in_page(address);
	return 0;
}

static void unpin_record(struct mlx4r_record_page *page)
{
	guard(mutex)(&page->owner->mutex);
	if (--page->records)
		return;

	xa_erase(&page->owner->record_pages, PHYS_PFN(page->umem->address));
	ib_umem_release(page->umem);
	kfree(page);
}

static int record_create(struct mlx4r_dev *dev, struct mlx4r_record *record,
			 const struct mlx4r_queue_plan *plan)
{
	int err;

	if (!plan->record_words)
		return 0;
	if (plan->user)
		return pin_record(dev, record, plan);

	err = mlx4_db_alloc(dev->core, &record->kernel, ilog2(plan->record_words));
	if (err)
		return err;

	memset(record->kernel.db, 0, plan->record_words * sizeof(__be32));
	record->dma = record->kernel.dma;
	return 0;
}

static void record_destroy(struct mlx4r_dev *dev, struct mlx4r_record *record)
{
	/* Some kernels show a queue to operators until the driver has destroyed it. */
	mutex_lock(&dev->records_mutex);
	record->gone = true;
	mutex_unlock(&dev->records_mutex);

	if (record->page)
		unpin_record(record->page);
	else if (record->kernel.db)
		mlx4_db_free(dev->core, &record->kernel);
}

u32 mlx4r_record_read(struct mlx4r_dev *dev, const struct mlx4r_record *record)
{
	__be32 word = 0;

	guard(mutex)(&dev->records_mutex);
	if (record->gone)
		return 0;

	if (record->page)
		ib_umem_copy_from(&word, record->page->umem, offset_in_page(record->dma),
				  sizeof(word));
	else if (record->kernel.db)
		word = READ_ONCE(*record->kernel.db);
	return be32_to_cpu(word);
}

int mlx4r_queue_create(struct mlx4r_dev *dev, struct mlx4r_queue *queue,
		       const struct mlx4r_queue_plan *plan)
{
	int err;

	err = record_create(dev, &queue->record, plan);
	if (err)
		return err;

	err = mlx4r_buffer_create(dev, &queue->buffer, plan);
	if (err)
		record_destroy(dev, &queue->record);
	return err;
}

void mlx4r_queue_destroy(struct mlx4r_dev *dev, struct mlx4r_queue *queue)
{
	mlx4r_buffer_destroy(dev, &queue->buffer);
	record_destroy(dev, &queue->record);
}
