// SPDX-License-Identifier: GPL-2.0
/* Memory regions: registration, re-registration and their end. */
#include "mr.h"
#include "umem.h"

static void report_no_room(struct mlx4r_dev *dev, int pages)
{
	ibdev_info_ratelimited(&dev->ibdev,
			       "no room for a region of %d pages: the card has %d regions and %d MTTs; mlx4_core's log_mtts_per_seg gives it more MTTs\n",
			       pages, dev->core->quotas.mpt, dev->core->quotas.mtt);
}

struct mlx4r_mr *mlx4r_mr_create(struct ib_pd *pd, u64 iova, u64 bytes, u32 rights,
				 const struct mlx4r_pinned *memory)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(pd->device);
	struct mlx4r_mr *mr;
	int err;

	mr = kzalloc(sizeof(*mr), GFP_KERNEL);
	if (!mr)
		return ERR_PTR(-ENOMEM);

	err = mlx4_mr_alloc(dev->core, mlx4r_pd_number(pd), iova, bytes, rights, memory->pages,
			    memory->log_page, &mr->core);
	if (err) {
		report_no_room(dev, memory->pages);
		goto free;
	}

	if (memory->umem)
		err = mlx4r_write_pages(dev, memory, &mr->core.mtt);
	if (!err)
		err = mlx4_mr_enable(dev->core, &mr->core);
	if (err)
		goto release_key;

	mr->umem = memory->umem;
	mr->ibmr.lkey = mr->core.key;
	mr->ibmr.rkey = mr->core.key;
	return mr;

release_key:
	mlx4_mr_free(dev->core, &mr->core);
free:
	kfree(mr);
	return ERR_PTR(err);
}

static struct ib_mr *mlx4r_get_dma_mr(struct ib_pd *pd, int access)
{
	static const struct mlx4r_pinned no_pages;
	struct mlx4r_mr *mr = mlx4r_mr_create(pd, 0, U64_MAX, mlx4r_mr_rights(access), &no_pages);

	return IS_ERR(mr) ? ERR_CAST(mr) : &mr->ibmr;
}

static struct ib_mr *mlx4r_reg_user_mr(struct ib_pd *pd, u64 address, u64 bytes, u64 iova,
				       int access, AFTER_DMA_HANDLE(struct ib_udata *udata))
{
	struct mlx4r_pinned pinned;
	struct mlx4r_mr *mr;
	int err;

	err = mlx4r_pin(to_mlx4r_dev(pd->device), address, bytes, iova, access, &pinned);
	if (err)
		return ERR_PTR(err);

	mr = mlx4r_mr_create(pd, iova, bytes, mlx4r_mr_rights(access), &pinned);
	if (IS_ERR(mr)) {
		ib_umem_release(pinned.umem);
		return ERR_CAST(mr);
	}

	mr->ibmr.page_size = BIT(pinned.log_page);
	return &mr->ibmr;
}

/* What a region is to become. */
struct revision {
	u32 pd;
	u32 rights;
	u64 iova;
	/* With no umem, the region keeps its pages. */
	struct mlx4r_pinned memory;
};

/*
 * Points an entry that software holds at new pages. The region owns them from
 * the moment it has an MTT for them, and @next->memory is then the old ones.
 */
static int replace_pages(struct mlx4r_dev *dev, struct mlx4r_mr *mr, struct revision *next,
			 struct mlx4_mpt_entry *entry)
{
	struct mlx4r_pinned fresh = next->memory;
	struct mlx4_mtt old_mtt = mr->core.mtt;
	int err;

	err = mlx4_mr_rereg_mem_write(dev->core, &mr->core, next->iova, fresh.umem->length,
				      fresh.pages, fresh.log_page, entry);
	if (err) {
		report_no_room(dev, fresh.pages);
		mr->core.mtt = old_mtt;
		/* The entry is unchanged, so the region can go on as it was. */
		mlx4_mr_hw_write_mpt(dev->core, &mr->core, &entry);
		return err;
	}

	mlx4_mtt_cleanup(dev->core, &old_mtt);
	swap(mr->umem, next->memory.umem);
	mr->core.iova = next->iova;
	mr->ibmr.page_size = BIT(fresh.log_page);
	return mlx4r_write_pages(dev, &fresh, &mr->core.mtt);
}

static int revise(struct mlx4r_dev *dev, struct mlx4r_mr *mr, struct revision *next)
{
	struct mlx4_mpt_entry *entry, **handle = &entry;
	int err;

	err = mlx4_mr_hw_get_mpt(dev->core, &mr->core, &handle);
	if (err)
		return err;

	if (next->memory.umem)
		err = replace_pages(dev, mr, next, *handle);
	if (!err)
		err = mlx4_mr_hw_change_pd(dev->core, *handle, next->pd) ?:
		      mlx4_mr_hw_change_access(dev->core, *handle, next->rights) ?:
		      mlx4_mr_hw_write_mpt(dev->core, &mr->core, handle);
	if (!err)
		mr->core.access = next->rights;
	mlx4_mr_hw_put_mpt(dev->core, handle);
	return err;
}

/* Pages that were pinned for reading are pinned again before the card may write to them. */
static int pin_for_writing(struct mlx4r_dev *dev, struct mlx4r_mr *mr, struct revision *next)
{
	const struct ib_umem *umem = mr->umem;
	int err;

	if (umem->owning_mm != current->mm)
		return -EACCES;

	err = mlx4r_pin(dev, umem->address, umem->length, next->iova, IB_ACCESS_LOCAL_WRITE,
			&next->memory);
	return err == -EFAULT ? -EACCES : err;
}

static struct ib_mr *mlx4r_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 address, u64 bytes,
					 u64 iova, int access, struct ib_pd *pd,
					 struct ib_udata *udata)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(ibmr->device);
	struct mlx4r_mr *mr = to_mlx4r_mr(ibmr);
	struct revision next = {
		.pd = mlx4r_pd_number(flags & IB_MR_REREG_PD ? pd : ibmr->pd),
		.rights = flags & IB_MR_REREG_ACCESS ? mlx4r_mr_rights(access) : mr->core.access,
		.iova = flags & IB_MR_REREG_TRANS ? iova : mr->core.iova,
	};
	bool writes = next.rights & ~(MLX4_PERM_LOCAL_READ | MLX4_PERM_REMOTE_READ);
	int err = 0;

	if (flags & IB_MR_REREG_TRANS)
		err = mlx4r_pin(dev, address, bytes, iova, writes ? IB_ACCESS_LOCAL_WRITE : 0,
				&next.memory);
	else if (writes && !mr->umem->writable)
		err = pin_for_writing(dev, mr, &next);
	if (err)
		return ERR_PTR(err);

	err = revise(dev, mr, &next);
	ib_umem_release(next.memory.umem);
	return err ? ERR_PTR(err) : NULL;
}

static int mlx4r_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct mlx4r_mr *mr = to_mlx4r_mr(ibmr);
	int err;

	/* This fails while a window is bound, and the region then stays whole. */
	err = mlx4_mr_free(to_mlx4r_dev(ibmr->device)->core, &mr->core);
	if (err)
		return err;

	ib_umem_release(mr->umem);
	if (mr->list.pages)
		mlx4r_page_list_free(ibmr->device, &mr->list);
	kfree(mr);
	return 0;
}

const struct ib_device_ops mlx4r_mr_ops = {
	.get_dma_mr = mlx4r_get_dma_mr,
	.reg_user_mr = mlx4r_reg_user_mr,
	.rereg_user_mr = mlx4r_rereg_user_mr,
	.dereg_mr = mlx4r_dereg_mr,
};
