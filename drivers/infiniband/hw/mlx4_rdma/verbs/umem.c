// SPDX-License-Identifier: GPL-2.0
/* User memory and dma-bufs: pinning them, and writing their DMA addresses to MTTs. */
#include <linux/sched/signal.h>

#include "verbs/verbs.h"

#define PAGE_SIZES	GENMASK(MLX4R_MAX_PAGE_SHIFT, PAGE_SHIFT)
/* mlx4_core rounds an MTT count up to a power of two, in an int. */
#define MAX_MTTS	BIT(30)
#define MTTS_ON_STACK	16

static bool exceeds_memlock(int err, u64 length)
{
	u64 pinned = atomic64_read(&current->mm->pinned_vm) + DIV_ROUND_UP_ULL(length, PAGE_SIZE);

	/* ib_umem_get() returns -EPERM for a limit of zero. */
	if (err == -EPERM)
		return true;
	/* ">=", since a range that is not aligned touches one page more. */
	return err == -ENOMEM && pinned >= PFN_DOWN(rlimit(RLIMIT_MEMLOCK));
}

/* Releases @umem if it fails. */
static int count_mtts(struct mlx4r_dev *dev, struct ib_umem *umem, unsigned long page_size,
		      struct mlx4r_pinned *pinned)
{
	if (!page_size || ib_umem_num_dma_blocks(umem, page_size) > MAX_MTTS) {
		ibdev_dbg(&dev->ibdev, "%zu bytes at %#lx need %s\n", umem->length, umem->address,
			  page_size ? "too many MTTs" : "MTTs of less than a page");
		ib_umem_release(umem);
		return -EINVAL;
	}

	pinned->umem = umem;
	pinned->npages = ib_umem_num_dma_blocks(umem, page_size);
	pinned->page_shift = ilog2(page_size);
	return 0;
}

static int pin_with_access(struct mlx4r_dev *dev, u64 start, u64 length, u64 iova, int access,
			   struct mlx4r_pinned *pinned)
{
	struct ib_umem *umem;

	if (start > ULONG_MAX || length > SIZE_MAX)
		return -EINVAL;

	umem = ib_umem_get_va(&dev->ibdev, start, length, access);
	if (IS_ERR(umem)) {
		if (exceeds_memlock(PTR_ERR(umem), length))
			ibdev_info_ratelimited(&dev->ibdev,
					       "pid %d may lock only %lu bytes: raise ulimit -l\n",
					       task_tgid_nr(current), rlimit(RLIMIT_MEMLOCK));
		return PTR_ERR(umem);
	}

	/* The RDMA core finds no page size for an empty range, or one whose IOVAs wrap. */
	return count_mtts(dev, umem, ib_umem_find_best_pgsz(umem, PAGE_SIZES, iova) ?: PAGE_SIZE,
			  pinned);
}

/* The HCA cannot take a page fault, so the exporter must agree never to move the buffer. */
int mlx4r_pin_dmabuf(struct mlx4r_dev *dev, int fd, u64 offset, u64 length, u64 iova, int access,
		     struct mlx4r_pinned *pinned)
{
	struct ib_umem_dmabuf *dmabuf;

	if (offset > ULONG_MAX || length > SIZE_MAX || !length || iova + length - 1 < iova)
		return -EINVAL;

	dmabuf = ib_umem_dmabuf_get_pinned(&dev->ibdev, offset, length, fd, access);
	if (IS_ERR(dmabuf))
		return PTR_ERR(dmabuf);

	return count_mtts(dev, &dmabuf->umem,
			  ib_umem_find_best_pgsz(&dmabuf->umem, PAGE_SIZES, iova), pinned);
}

/* The first attempt fails for a read-only mapping, and may fail for a shared file mapping. */
int mlx4r_pin(struct mlx4r_dev *dev, u64 start, u64 length, u64 iova, int access,
	      struct mlx4r_pinned *pinned)
{
	int err = pin_with_access(dev, start, length, iova, access | IB_ACCESS_LOCAL_WRITE, pinned);

	if (err != -EFAULT || ib_access_writable(access))
		return err;
	return pin_with_access(dev, start, length, iova, access, pinned);
}

static bool is_writable_mapping(u64 start)
{
	const struct vm_area_struct *vma;
	bool writable;

	mmap_read_lock(current->mm);
	vma = vma_lookup(current->mm, untagged_addr((unsigned long)start));
	writable = vma && (vma->vm_flags & VM_WRITE);
	mmap_read_unlock(current->mm);
	return writable;
}

int mlx4r_pin_mr(struct mlx4r_dev *dev, u64 start, u64 length, u64 iova, int access,
		 struct mlx4r_pinned *pinned)
{
	if (!ib_access_writable(access) && is_writable_mapping(start))
		return mlx4r_pin(dev, start, length, iova, access, pinned);
	return pin_with_access(dev, start, length, iova, access, pinned);
}

void mlx4r_report_no_mtts(struct mlx4r_dev *dev, int npages)
{
	int advice = mlx4r_log_mtts_per_seg_to_double(&dev->mdev->caps);

	if (advice)
		ibdev_info_ratelimited(&dev->ibdev,
				       "out of MTTs: no run of %d is free among %d; log_mtts_per_seg=%d for mlx4_core doubles the table, and huge pages need fewer\n",
				       npages, dev->mdev->quotas.mtt, advice);
	else
		ibdev_info_ratelimited(&dev->ibdev,
				       "out of MTTs: no run of %d is free among %d; no log_mtts_per_seg makes the table larger, but huge pages need fewer\n",
				       npages, dev->mdev->quotas.mtt);
}

/* Walks the scatterlist itself: rdma_umem_for_each_dma_block() costs a call for each page. */
static int write_mtt_batches(struct mlx4r_dev *dev, const struct mlx4r_pinned *pinned,
			     struct mlx4_mtt *mtt, u64 *batch, int batch_size)
{
	u64 page_size = BIT_ULL(pinned->page_shift), end = 0;
	int written = 0, count = 0, err;
	struct scatterlist *sg;
	unsigned int i;

	for_each_sgtable_dma_sg(&pinned->umem->sgt_append.sgt, sg, i) {
		u64 start = sg_dma_address(sg);
		/* An element that continues the last may begin in a page that has its MTT. */
		u64 page = i && start == end ? ALIGN(start, page_size) :
					       ALIGN_DOWN(start, page_size);

		for (end = start + sg_dma_len(sg); page < end; page += page_size) {
			batch[count++] = page;
			if (count < batch_size)
				continue;

			err = mlx4_write_mtt(dev->mdev, mtt, written, count, batch);
			written += count;
			if (err || written == pinned->npages)
				return err;
			batch_size = min(batch_size, pinned->npages - written);
			count = 0;
		}
	}
	/* ib_umem_num_dma_blocks() counted more pages than the scatterlist has. */
	return -EFAULT;
}

int mlx4r_write_mtts(struct mlx4r_dev *dev, const struct mlx4r_pinned *pinned,
		     struct mlx4_mtt *mtt)
{
	int batch_size = min_t(int, pinned->npages, PAGE_SIZE / sizeof(u64));
	u64 on_stack[MTTS_ON_STACK], *batch = on_stack;
	int err;

	if (batch_size > MTTS_ON_STACK)
		batch = kmalloc_array(batch_size, sizeof(*batch), GFP_KERNEL | __GFP_NOWARN);
	if (!batch)
		return write_mtt_batches(dev, pinned, mtt, on_stack, MTTS_ON_STACK);

	err = write_mtt_batches(dev, pinned, mtt, batch, batch_size);
	if (batch != on_stack)
		kfree(batch);
	return err;
}
