// SPDX-License-Identifier: GPL-2.0
/* Doorbell records, in a page of user space or from the device's DMA pool. */
#include <linux/dmapool.h>

#include "verbs/verbs.h"

/* The provider packs many doorbell records into a page, which is pinned and accounted once. */
struct mlx4r_db_page {
	struct mlx4r_ucontext *owner;
	struct ib_umem *umem;
	unsigned int refcount;
};

static struct mlx4r_db_page *pin_db_page(struct mlx4r_dev *dev, struct mlx4r_ucontext *ucontext,
					 u64 addr)
{
	struct mlx4r_pinned pinned;
	struct mlx4r_db_page *page;
	int err;

	lockdep_assert_held(&ucontext->mutex);
	err = mlx4r_pin(dev, ALIGN_DOWN(addr, PAGE_SIZE), PAGE_SIZE, 0, 0, &pinned);
	if (err)
		return ERR_PTR(err);

	page = kzalloc(sizeof(*page), GFP_KERNEL);
	err = page ? xa_insert(&ucontext->db_pages, PHYS_PFN(addr), page, GFP_KERNEL) : -ENOMEM;
	if (err) {
		kfree(page);
		ib_umem_release(pinned.umem);
		return ERR_PTR(err);
	}

	page->owner = ucontext;
	page->umem = pinned.umem;
	return page;
}

static int get_user_db(struct mlx4r_dev *dev, struct mlx4r_db *db,
		       const struct mlx4r_queue_attr *attr)
{
	struct mlx4r_ucontext *ucontext = attr->ucontext;
	u64 addr = attr->ucmd.record;
	struct mlx4r_db_page *page;

	/* A doorbell record that is aligned to its size cannot cross a page. */
	if (!IS_ALIGNED(addr, attr->db_words * sizeof(__be32))) {
		ibdev_dbg(&dev->ibdev, "the doorbell record at %#llx is misaligned\n", addr);
		return -EINVAL;
	}

	guard(mutex)(&ucontext->mutex);
	page = xa_load(&ucontext->db_pages, PHYS_PFN(addr)) ?: pin_db_page(dev, ucontext, addr);
	if (IS_ERR(page))
		return PTR_ERR(page);

	page->refcount++;
	db->page = page;
	db->dma = ib_umem_start_dma_addr(page->umem) + offset_in_page(addr);
	return 0;
}

static void put_db_page(struct mlx4r_db_page *page)
{
	guard(mutex)(&page->owner->mutex);
	if (--page->refcount)
		return;

	xa_erase(&page->owner->db_pages, PHYS_PFN(page->umem->address));
	ib_umem_release(page->umem);
	kfree(page);
}

/* mlx4_db_alloc() would put a poster's record and a poller's in one cache line. */
int mlx4r_db_pool_create(struct mlx4r_dev *dev)
{
	dev->db_pool = dma_pool_create("mlx4_rdma_db", dev->ibdev.dev.parent, SMP_CACHE_BYTES,
				       SMP_CACHE_BYTES, 0);
	return dev->db_pool ? 0 : -ENOMEM;
}

int mlx4r_db_create(struct mlx4r_dev *dev, struct mlx4r_db *db,
		    const struct mlx4r_queue_attr *attr)
{
	if (!attr->db_words)
		return 0;
	if (attr->ucontext)
		return get_user_db(dev, db, attr);

	db->kernel = dma_pool_zalloc(dev->db_pool, GFP_KERNEL, &db->dma);
	return db->kernel ? 0 : -ENOMEM;
}

void mlx4r_db_destroy(struct mlx4r_dev *dev, struct mlx4r_db *db)
{
	/* Some kernels keep an object in restrack until after the driver has destroyed it. */
	mutex_lock(&dev->db_mutex);
	db->freed = true;
	mutex_unlock(&dev->db_mutex);

	if (db->page)
		put_db_page(db->page);
	else if (db->kernel)
		dma_pool_free(dev->db_pool, db->kernel, db->dma);
}

u32 mlx4r_db_read(struct mlx4r_dev *dev, const struct mlx4r_db *db)
{
	__be32 word = 0;

	guard(mutex)(&dev->db_mutex);
	if (db->freed)
		return 0;

	if (db->page)
		ib_umem_copy_from(&word, db->page->umem, offset_in_page(db->dma), sizeof(word));
	else if (db->kernel)
		word = READ_ONCE(*db->kernel);
	return be32_to_cpu(word);
}
