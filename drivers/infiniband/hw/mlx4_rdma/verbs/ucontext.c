// SPDX-License-Identifier: GPL-2.0
/* A program's context: its doorbell page, and the pages of the card that it may map. */
#include "hw/abi.h"
#include "verbs/ucontext.h"

static struct mlx4r_ucontext *to_context(struct ib_ucontext *ibucontext)
{
	return container_of(ibucontext, struct mlx4r_ucontext, ibucontext);
}

static int mlx4r_alloc_ucontext(struct ib_ucontext *ibucontext, struct ib_udata *udata)
{
	struct mlx4_dev *core = to_mlx4r_dev(ibucontext->device)->core;
	struct mlx4r_ucontext *context = to_context(ibucontext);
	union mlx4r_context_reply reply;
	int err;

	err = mlx4r_put_reply(udata, &reply, mlx4r_context_reply(&core->caps, &reply));
	if (err)
		return err;

	mutex_init(&context->mutex);
	xa_init(&context->record_pages);
	err = mlx4_uar_alloc(core, &context->uar);
	if (err)
		ibdev_info_ratelimited(ibucontext->device,
				       "out of UARs: each open context takes one of the card's %d; close some, or share a context between threads\n",
				       core->caps.num_uars - core->caps.reserved_uars);
	return err;
}

static void mlx4r_dealloc_ucontext(struct ib_ucontext *ibucontext)
{
	mlx4_uar_free(to_mlx4r_dev(ibucontext->device)->core, &to_context(ibucontext)->uar);
}

/* The clock shares its page with other registers, so it never becomes writable. */
static int clock_page(struct mlx4_dev *core, struct vm_area_struct *vma, unsigned long *pfn)
{
	struct mlx4_clock_params clock;
	int err;

	err = mlx4_get_internal_clock_params(core, &clock);
	if (err)
		return err;
	if (vma->vm_flags & VM_WRITE)
		return -EPERM;

	vm_flags_clear(vma, VM_MAYWRITE);
	*pfn = PHYS_PFN(pci_resource_start(core->persist->pdev, clock.bar) + clock.offset);
	return 0;
}

static int mlx4r_mmap(struct ib_ucontext *ibucontext, struct vm_area_struct *vma)
{
	struct mlx4_dev *core = to_mlx4r_dev(ibucontext->device)->core;
	pgprot_t protection = pgprot_noncached(vma->vm_page_prot);
	unsigned long pfn = to_context(ibucontext)->uar.pfn;
	int err = 0;

	if (vma->vm_pgoff == MLX4R_MMAP_CLOCK) {
		err = clock_page(core, vma, &pfn);
	} else if (vma->vm_pgoff == MLX4R_MMAP_BLUEFLAME && core->caps.bf_reg_size) {
		/* The BlueFlame pages follow the doorbell pages, in the same order. */
		pfn += core->caps.num_uars;
		protection = pgprot_writecombine(vma->vm_page_prot);
	} else if (vma->vm_pgoff != MLX4R_MMAP_DOORBELLS) {
		err = -EINVAL;
	}
	if (err)
		return err;

	/* This checks the length, and lets the core revoke the mapping. */
	return rdma_user_mmap_io(ibucontext, vma, pfn, PAGE_SIZE, protection, NULL);
}

/* The core revokes the mappings itself, but only for a driver that has this function. */
static void mlx4r_disassociate_ucontext(struct ib_ucontext *ibucontext)
{
}

const struct ib_device_ops mlx4r_ucontext_ops = {
	.alloc_ucontext = mlx4r_alloc_ucontext,
	.dealloc_ucontext = mlx4r_dealloc_ucontext,
	.disassociate_ucontext = mlx4r_disassociate_ucontext,
	.mmap = mlx4r_mmap,
	INIT_RDMA_OBJ_SIZE(ib_ucontext, mlx4r_ucontext, ibucontext),
};
