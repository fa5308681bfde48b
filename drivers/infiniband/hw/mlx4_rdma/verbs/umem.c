// SPDX-License-Identifier: GPL-2.0
/* A program's memory: pinned, and described to the card page by page. */
#include <linux/pagemap.h>
#include <linux/sched/signal.h>

#include "hw/queue_size.h"
#include "hw/defs.h"
#include "verbs/umem.h"

#define PAGE_SIZES	GENMASK(MAX_LOG_PAGE, PAGE_SHIFT)
/* mlx4_core counts the MTTs of one range in an int, and rounds up. */
#define MAX_PAGES	BIT(30)
#define FEW_PAGES	16

static bool is_over_locked_limit(int err, u64 bytes)
{
	u64 pinned = atomic64_read(&current->mm->pinned_vm) + DIV_ROUND_UP_ULL(bytes, PAGE_SIZE);

	/* The core has another error for a limit of zero. */
	if (err == -EPERM)
		return true;
	/* A range that is not aligned touches one page more. */
	return err == -ENOMEM && pinned >= PFN_DOWN(rlimit(RLIMIT_MEMLOCK));
}

void mlx4r_use_base_pages(struct mlx4r_pinned *pinned)
{
	pinned->pages = ib_umem_num_pages(pinned->umem);
	pinned->log_page = PAGE_SHIFT;
}

int mlx4r_pin(struct mlx4r_dev *dev, u64 address, u64 bytes, u64 iova, int access,
	      struct mlx4r_pinned *pinned)
{
	unsigned long page_bytes;
	struct ib_umem *umem;

	if (address > ULONG_MAX || bytes > SIZE_MAX)
		return -EINVAL;

	umem = ib_umem_get_va(&dev->ibdev, address, bytes, access);
	if (IS_ERR(umem)) {
		if (is_over_locked_limit(PTR_ERR(umem), bytes))
			ibdev_info_ratelimited(&dev->ibdev,
					       "pid %d may lock only %lu bytes: raise ulimit -l\n",
					       task_tgid_nr(current), rlimit(RLIMIT_MEMLOCK));
		return PTR_ERR(umem);
	}

	/* The RDMA core finds no page size for an empty range, or one whose IOVAs wrap. */
	page_bytes = ib_umem_find_best_pgsz(umem, PAGE_SIZES, iova) ?: PAGE_SIZE;
	if (ib_umem_num_dma_blocks(umem, page_bytes) > MAX_PAGES) {
		ibdev_dbg(&dev->ibdev, "%llu bytes at %#llx need too many MTTs\n", bytes, address);
		ib_umem_release(umem);
		return -EINVAL;
	}

	pinned->umem = umem;
	pinned->pages = ib_umem_num_dma_blocks(umem, page_bytes);
	pinned->log_page = ilog2(page_bytes);
	return 0;
}

/* A read-only mapping refuses the first attempt, and so does a shared mapping of a file. */
int mlx4r_pin_prefer_writable(struct mlx4r_dev *dev, u64 address, u64 bytes, u64 iova, int access,
			      struct mlx4r_pinned *pinned)
{
	int err = mlx4r_pin(dev, address, bytes, iova, access | IB_ACCESS_LOCAL_WRITE, pinned);

	if (err != -EFAULT || ib_access_writable(access))
		return err;
	return mlx4r_pin(dev, address, bytes, iova, access, pinned);
}

bool mlx4r_must_unpin_first(struct ib_umem *old, u64 address, u64 bytes, bool writable)
{
	u64 limit = PFN_DOWN(rlimit(RLIMIT_MEMLOCK));
	u64 with_both = atomic64_read(&current->mm->pinned_vm) +
			PFN_UP(offset_in_page(address) + bytes);
	const char __user *start = u64_to_user_ptr(address);

	if (with_both <= limit || old->owning_mm != current->mm ||
	    with_both - ib_umem_num_pages(old) > limit || capable(CAP_IPC_LOCK))
		return false;

	/* An MR is not given up for a range that cannot be pinned anyway. */
	return writable ? !fault_in_safe_writeable(start, bytes) : !fault_in_readable(start, bytes);
}

void mlx4r_report_no_mtts(struct mlx4r_dev *dev, int pages)
{
	int advice = mlx4r_log_mtts_per_seg_to_double(&dev->core->caps);

	if (advice)
		ibdev_info_ratelimited(&dev->ibdev,
				       "out of MTTs: no run of %d is free among %d; log_mtts_per_seg=%d for mlx4_core doubles the table, and huge pages need fewer\n",
				       pages, dev->core->quotas.mtt, advice);
	else
		ibdev_info_ratelimited(&dev->ibdev,
				       "out of MTTs: no run of %d is free among %d; no log_mtts_per_seg makes the table larger, but huge pages need fewer\n",
				       pages, dev->core->quotas.mtt);
}

/* Writes @room pages at a time. The RDMA core's block iterator would cost a call for each. */
static int write_in_batches(struct mlx4r_dev *dev, const struct mlx4r_pinned *pinned,
			    struct mlx4_mtt *mtt, u64 *batch, int room)
{
	u64 page_bytes = BIT_ULL(pinned->log_page), end = 0;
	int written = 0, count = 0, err;
	struct scatterlist *piece;
	unsigned int i;

	for_each_sgtable_dma_sg(&pinned->umem->sgt_append.sgt, piece, i) {
		u64 start = sg_dma_address(piece);
		/* A piece that goes on from the last may begin in a page that has been taken. */
		u64 page = i && start == end ? ALIGN(start, page_bytes) :
					       ALIGN_DOWN(start, page_bytes);

		for (end = start + sg_dma_len(piece); page < end; page += page_bytes) {
			batch[count++] = page;
			if (count < room)
				continue;

			err = mlx4_write_mtt(dev->core, mtt, written, count, batch);
			written += count;
			if (err || written == pinned->pages)
				return err;
			room = min(room, pinned->pages - written);
			count = 0;
		}
	}
	/* The core has counted pages that are not there. */
	return -EFAULT;
}

int mlx4r_write_pages(struct mlx4r_dev *dev, const struct mlx4r_pinned *pinned,
		      struct mlx4_mtt *mtt)
{
	int room = min_t(int, pinned->pages, PAGE_SIZE / sizeof(u64));
	u64 few[FEW_PAGES], *batch = few;
	int err;

	if (room > FEW_PAGES)
		batch = kmalloc_array(room, sizeof(*batch), GFP_KERNEL | __GFP_NOWARN);
	if (!batch)
		return write_in_batches(dev, pinned, mtt, few, FEW_PAGES);

	err = write_in_batches(dev, pinned, mtt, batch, room);
	if (batch != few)
		kfree(batch);
	return err;
}
