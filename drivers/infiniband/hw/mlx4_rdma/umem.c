// SPDX-License-Identifier: GPL-2.0
/* A program's memory: pinned, and described to the card page by page. */
#include <linux/sched/signal.h>

#include "hw.h"
#include "umem.h"

#define PAGE_SIZES	GENMASK(MAX_LOG_PAGE, PAGE_SHIFT)
/* mlx4_core counts the MTTs of one range in an int, and rounds up. */
#define MAX_PAGES	BIT(30)
#define PAGES_AT_ONCE	64

static bool is_over_locked_limit(int err, u64 bytes)
{
	u64 pinned = atomic64_read(&current->mm->pinned_vm) + DIV_ROUND_UP_ULL(bytes, PAGE_SIZE);

	/* The core has another error for a limit of zero. */
	if (err == -EPERM)
		return true;
	/* A range that is not aligned touches one page more. */
	return err == -ENOMEM && pinned >= PFN_DOWN(rlimit(RLIMIT_MEMLOCK));
}

int mlx4r_pin(struct mlx4r_dev *dev, u64 address, u64 bytes, u64 iova, int access,
	      struct mlx4r_pinned *pinned)
{
	unsigned long page_bytes;
	struct ib_umem *umem;

	if (!bytes || address > ULONG_MAX || bytes > SIZE_MAX)
		return -EINVAL;

	umem = ib_umem_get_va(&dev->ibdev, address, bytes, access);
	if (IS_ERR(umem)) {
		if (is_over_locked_limit(PTR_ERR(umem), bytes))
			ibdev_info_ratelimited(&dev->ibdev,
					       "pid %d may lock only %lu bytes: raise ulimit -l\n",
					       task_tgid_nr(current), rlimit(RLIMIT_MEMLOCK));
		return PTR_ERR(umem);
	}

	page_bytes = ib_umem_find_best_pgsz(umem, PAGE_SIZES, iova);
	if (!page_bytes || ib_umem_num_dma_blocks(umem, page_bytes) > MAX_PAGES) {
		ibdev_dbg(&dev->ibdev, "no page size maps %#llx to %#llx\n", address, iova);
		ib_umem_release(umem);
		return -EINVAL;
	}

	pinned->umem = umem;
	pinned->pages = ib_umem_num_dma_blocks(umem, page_bytes);
	pinned->log_page = ilog2(page_bytes);
	return 0;
}

int mlx4r_write_pages(struct mlx4r_dev *dev, const struct mlx4r_pinned *pinned,
		      struct mlx4_mtt *mtt)
{
	struct ib_block_iter block;
	u64 batch[PAGES_AT_ONCE];
	int written = 0, count = 0;
	int err;

	rdma_umem_for_each_dma_block(pinned->umem, &block, BIT(pinned->log_page)) {
		batch[count++] = rdma_block_iter_dma_address(&block);
		if (count < PAGES_AT_ONCE && written + count < pinned->pages)
			continue;

		err = mlx4_write_mtt(dev->core, mtt, written, count, batch);
		if (err)
			return err;
		written += count;
		count = 0;
	}
	return 0;
}
