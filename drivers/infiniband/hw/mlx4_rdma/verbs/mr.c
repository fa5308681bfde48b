// SPDX-License-Identifier: GPL-2.0
/* Memory regions: registration, re-registration and their end. */
#include "hw/mr.h"
#include "verbs/umem.h"

/* mlx4_mr_alloc() sets the key once it has an MPT, and then asks for MTTs. */
static void report_no_room(struct mlx4r_dev *dev, const struct mlx4r_mr *mr, int pages)
{
	if (mr->core.key)
		mlx4r_report_no_mtts(dev, pages);
	else
		ibdev_info_ratelimited(&dev->ibdev,
				       "out of MPTs: the card has %d MRs and MWs; register fewer, larger regions\n",
				       dev->core->quotas.mpt);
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
		report_no_room(dev, mr, memory->pages);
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

static bool is_writable_mapping(u64 address)
{
	const struct vm_area_struct *vma;
	bool writable;

	mmap_read_lock(current->mm);
	vma = vma_lookup(current->mm, untagged_addr((unsigned long)address));
	writable = vma && (vma->vm_flags & VM_WRITE);
	mmap_read_unlock(current->mm);
	return writable;
}

/* The look at the VMA spares a read-only mapping an attempt that must fail. */
static int pin_region(struct mlx4r_dev *dev, u64 address, u64 bytes, u64 iova, int access,
		      struct mlx4r_pinned *pinned)
{
	if (!ib_access_writable(access) && is_writable_mapping(address))
		return mlx4r_pin_prefer_writable(dev, address, bytes, iova, access, pinned);
	return mlx4r_pin(dev, address, bytes, iova, access, pinned);
}

static struct ib_mr *mlx4r_reg_user_mr(struct ib_pd *pd, u64 address, u64 bytes, u64 iova,
				       int access, AFTER_DMA_HANDLE(struct ib_udata *udata))
{
	struct mlx4r_pinned pinned;
	struct mlx4r_mr *mr;
	int err;

	err = pin_region(to_mlx4r_dev(pd->device), address, bytes, iova, access, &pinned);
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

/* What an MR is to become. */
struct revision {
	u32 pd;
	u32 rights;
	bool new_pages;
	u64 address;
	u64 bytes;
	u64 iova;
	int pin_access;
	/* Without a umem, the new pages can be pinned only after the old are unpinned. */
	struct mlx4r_pinned memory;
};

static int pin_new_pages(struct mlx4r_dev *dev, struct revision *next)
{
	return pin_region(dev, next->address, next->bytes, next->iova, next->pin_access,
			  &next->memory);
}

/* Gives an MR that has no MTTs those for @pinned. */
static int map_pages(struct mlx4r_dev *dev, struct mlx4r_mr *mr, u64 iova,
		     const struct mlx4r_pinned *pinned, struct mlx4_mpt_entry *mpt)
{
	int err = mlx4_mr_rereg_mem_write(dev->core, &mr->core, iova, pinned->umem->length,
					  pinned->pages, pinned->log_page, mpt);

	if (err) {
		mr->core.mtt.order = -1;
		mlx4r_report_no_mtts(dev, pinned->pages);
		return err;
	}

	err = mlx4r_write_pages(dev, pinned, &mr->core.mtt);
	if (err)
		mlx4_mr_rereg_mem_cleanup(dev->core, &mr->core);
	return err;
}

/*
 * Points an MPT that software owns at new pages, and leaves the old ones in @next->memory.
 * The old MTTs are freed first, since the table may have no room for both. After a failure
 * the MR gets its old pages back, if they are still pinned.
 */
static int replace_pages(struct mlx4r_dev *dev, struct mlx4r_mr *mr, struct revision *next,
			 struct mlx4_mpt_entry **mpt)
{
	const struct mlx4r_pinned old = {
		.umem = mr->umem,
		.pages = ib_umem_num_dma_blocks(mr->umem, mr->ibmr.page_size),
		.log_page = ilog2(mr->ibmr.page_size),
	};
	int err = 0;

	mlx4_mr_rereg_mem_cleanup(dev->core, &mr->core);
	if (!next->memory.umem) {
		ib_umem_release(mr->umem);
		mr->umem = NULL;
		err = pin_new_pages(dev, next);
	}

	err = err ?: map_pages(dev, mr, next->iova, &next->memory, *mpt);
	if (err) {
		if (mr->umem && !map_pages(dev, mr, mr->core.iova, &old, *mpt))
			mlx4_mr_hw_write_mpt(dev->core, &mr->core, mpt);
		return err;
	}

	swap(mr->umem, next->memory.umem);
	mr->core.iova = next->iova;
	mr->ibmr.page_size = BIT(next->memory.log_page);
	return 0;
}

static int revise(struct mlx4r_dev *dev, struct mlx4r_mr *mr, struct revision *next)
{
	struct mlx4_mpt_entry *entry, **handle = &entry;
	int err;

	err = mlx4_mr_hw_get_mpt(dev->core, &mr->core, &handle);
	if (err)
		return err;

	if (next->new_pages)
		err = replace_pages(dev, mr, next, handle);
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
static int pin_for_writing(struct mlx4r_dev *dev, const struct mlx4r_mr *mr, struct revision *next)
{
	int err;

	if (mr->umem->owning_mm != current->mm)
		return -EACCES;

	next->new_pages = true;
	next->address = mr->umem->address;
	next->bytes = mr->umem->length;
	err = pin_new_pages(dev, next);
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
		.new_pages = flags & IB_MR_REREG_TRANS,
		.address = address,
		.bytes = bytes,
		.iova = flags & IB_MR_REREG_TRANS ? iova : mr->core.iova,
	};
	bool writes = next.rights & ~(MLX4_PERM_LOCAL_READ | MLX4_PERM_REMOTE_READ);
	int err = 0;

	/* An earlier failure has left the MR without pages. It can only be deregistered. */
	if (!mr->umem)
		return ERR_PTR(-EINVAL);

	next.pin_access = writes ? IB_ACCESS_LOCAL_WRITE : 0;
	if (next.new_pages && !mlx4r_must_unpin_first(mr->umem, address, bytes, writes))
		err = pin_new_pages(dev, &next);
	else if (!next.new_pages && writes && !mr->umem->writable)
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
