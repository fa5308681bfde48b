// SPDX-License-Identifier: GPL-2.0
/* Re-registers a user MR in place. A failure leaves the MR as it was, wherever that is possible. */
#include <linux/pagemap.h>
#include <linux/sched/signal.h>

#include "verbs/verbs.h"

/* The MR after the re-registration */
struct rereg_ctx {
	u32 pdn;
	u32 mpt_access;
	bool new_pages;
	u64 start;
	u64 length;
	u64 iova;
	int pin_access;
	/* Without a umem, the new pages can be pinned only after the old are unpinned. */
	struct mlx4r_pinned pinned;
};

static int pin_new_pages(struct mlx4r_dev *dev, struct rereg_ctx *ctx)
{
	return mlx4r_pin_mr(dev, ctx->start, ctx->length, ctx->iova, ctx->pin_access, &ctx->pinned);
}

/* Whether RLIMIT_MEMLOCK allows the new pages only in place of @old. */
static bool must_unpin_first(struct ib_umem *old, const struct rereg_ctx *ctx)
{
	u64 limit = PFN_DOWN(rlimit(RLIMIT_MEMLOCK));
	u64 with_both = atomic64_read(&current->mm->pinned_vm) +
			PFN_UP(offset_in_page(ctx->start) + ctx->length);
	const char __user *start = u64_to_user_ptr(ctx->start);

	if (with_both <= limit || old->owning_mm != current->mm ||
	    with_both - ib_umem_num_pages(old) > limit || capable(CAP_IPC_LOCK))
		return false;

	/* Keep the MR if the new range cannot even be faulted in. */
	return ctx->pin_access ? !fault_in_safe_writeable(start, ctx->length) :
				 !fault_in_readable(start, ctx->length);
}

/* Gives an MR that has no MTTs those for @pinned. */
static int map_pages(struct mlx4r_dev *dev, struct mlx4r_mr *mr, u64 iova,
		     const struct mlx4r_pinned *pinned, struct mlx4_mpt_entry *mpt)
{
	u32 mark;
	int err;

	do {
		mark = mlx4r_mr_pin_mark(dev);
		err = mlx4_mr_rereg_mem_write(dev->mdev, &mr->mmr, iova, pinned->umem->length,
					      pinned->npages, pinned->page_shift, mpt);
	} while (err && mlx4r_mr_pin_gave_way(dev, mark));
	if (err) {
		mr->mmr.mtt.order = -1;
		mlx4r_report_no_mtts(dev, pinned->npages);
		return err;
	}

	err = mlx4r_write_mtts(dev, pinned, &mr->mmr.mtt);
	if (err)
		mlx4_mr_rereg_mem_cleanup(dev->mdev, &mr->mmr);
	return err;
}

/*
 * Points an MPT that software owns at new pages, and leaves the old ones in @ctx->pinned.
 * The old MTTs are freed first, since the table may have no room for both. After a failure
 * the MR gets its old pages back, if they are still pinned.
 */
static int replace_pages(struct mlx4r_dev *dev, struct mlx4r_mr *mr, struct rereg_ctx *ctx,
			 struct mlx4_mpt_entry **mpt)
{
	const struct mlx4r_pinned old = {
		.umem = mr->umem,
		.npages = ib_umem_num_dma_blocks(mr->umem, mr->ibmr.page_size),
		.page_shift = ilog2(mr->ibmr.page_size),
	};
	int err = 0;

	mlx4_mr_rereg_mem_cleanup(dev->mdev, &mr->mmr);
	if (!ctx->pinned.umem) {
		ib_umem_release(mr->umem);
		mr->umem = NULL;
		err = pin_new_pages(dev, ctx);
	}

	err = err ?: map_pages(dev, mr, ctx->iova, &ctx->pinned, *mpt);
	if (err) {
		if (mr->umem && !map_pages(dev, mr, mr->mmr.iova, &old, *mpt))
			mlx4_mr_hw_write_mpt(dev->mdev, &mr->mmr, mpt);
		return err;
	}

	swap(mr->umem, ctx->pinned.umem);
	mr->mmr.iova = ctx->iova;
	mr->ibmr.page_size = BIT(ctx->pinned.page_shift);
	return 0;
}

static int rereg_mpt(struct mlx4r_dev *dev, struct mlx4r_mr *mr, struct rereg_ctx *ctx)
{
	/* Under SR-IOV mlx4_core points @mpt into a mailbox, so always pass @mpt itself. */
	struct mlx4_mpt_entry *entry, **mpt = &entry;
	int err;

	err = mlx4_mr_hw_get_mpt(dev->mdev, &mr->mmr, &mpt);
	if (err)
		return err;

	if (ctx->new_pages)
		err = replace_pages(dev, mr, ctx, mpt);
	if (!err)
		err = mlx4_mr_hw_change_pd(dev->mdev, *mpt, ctx->pdn) ?:
		      mlx4_mr_hw_change_access(dev->mdev, *mpt, ctx->mpt_access) ?:
		      mlx4_mr_hw_write_mpt(dev->mdev, &mr->mmr, mpt);
	if (!err)
		mr->mmr.access = ctx->mpt_access;
	mlx4_mr_hw_put_mpt(dev->mdev, mpt);
	return err;
}

/* Pages that were pinned for reading are pinned again before the HCA may write to them. */
static int repin_for_writing(struct mlx4r_dev *dev, const struct mlx4r_mr *mr,
			     struct rereg_ctx *ctx)
{
	int err;

	if (mr->umem->owning_mm != current->mm)
		return -EACCES;

	ctx->new_pages = true;
	ctx->start = mr->umem->address;
	ctx->length = mr->umem->length;
	err = pin_new_pages(dev, ctx);
	return err == -EFAULT ? -EACCES : err;
}

static struct ib_mr *mlx4r_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 start, u64 length,
					 u64 iova, int access, struct ib_pd *pd,
					 struct ib_udata *udata)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(ibmr->device);
	struct mlx4r_mr *mr = to_mlx4r_mr(ibmr);
	struct rereg_ctx ctx = {
		.pdn = mlx4r_pdn(flags & IB_MR_REREG_PD ? pd : ibmr->pd),
		.mpt_access = flags & IB_MR_REREG_ACCESS ? mlx4r_mpt_access(access) :
							   mr->mmr.access,
		.new_pages = flags & IB_MR_REREG_TRANS,
		.start = start,
		.length = length,
		.iova = flags & IB_MR_REREG_TRANS ? iova : mr->mmr.iova,
	};
	bool writable = ctx.mpt_access & ~(MLX4_PERM_LOCAL_READ | MLX4_PERM_REMOTE_READ);
	int err = 0;

	/* An earlier failure has left the MR without pages. It can only be deregistered. */
	if (!mr->umem)
		return ERR_PTR(-EINVAL);
	/* A dma-buf has no address in the process, from which it could be pinned again. */
	if (mr->umem->is_dmabuf)
		return ERR_PTR(-EOPNOTSUPP);

	ctx.pin_access = writable ? IB_ACCESS_LOCAL_WRITE : 0;
	if (ctx.new_pages && !must_unpin_first(mr->umem, &ctx))
		err = pin_new_pages(dev, &ctx);
	else if (!ctx.new_pages && writable && !mr->umem->writable)
		err = repin_for_writing(dev, mr, &ctx);
	if (err)
		return ERR_PTR(err);

	err = rereg_mpt(dev, mr, &ctx);
	ib_umem_release(ctx.pinned.umem);
	return err ? ERR_PTR(err) : NULL;
}

const struct ib_device_ops mlx4r_mr_rereg_ops = {
	.rereg_user_mr = mlx4r_rereg_user_mr,
};
