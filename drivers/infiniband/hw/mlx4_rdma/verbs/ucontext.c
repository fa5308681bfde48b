// SPDX-License-Identifier: GPL-2.0
/* A user context: its UAR, and the pages of the HCA's BARs that it may map. */
#include "hw/abi.h"
#include "verbs/verbs.h"

static struct mlx4r_ucontext *to_mlx4r_ucontext(struct ib_ucontext *ibucontext)
{
	return container_of(ibucontext, struct mlx4r_ucontext, ibucontext);
}

int mlx4r_copy_number_to_udata(struct ib_udata *udata, u32 number)
{
	struct mlx4r_number_reply resp = { number };

	return mlx4r_copy_to_udata(udata, &resp, sizeof(resp));
}

static int mlx4r_alloc_ucontext(struct ib_ucontext *ibucontext, struct ib_udata *udata)
{
	struct mlx4r_ucontext *ucontext = to_mlx4r_ucontext(ibucontext);
	struct mlx4_dev *mdev = to_mlx4r_dev(ibucontext->device)->mdev;
	union mlx4r_context_reply resp;
	int err;

	err = mlx4r_copy_to_udata(udata, &resp, mlx4r_context_reply(&mdev->caps, &resp));
	if (err)
		return err;

	mutex_init(&ucontext->mutex);
	xa_init(&ucontext->db_pages);
	err = mlx4_uar_alloc(mdev, &ucontext->uar);
	if (err)
		ibdev_info_ratelimited(ibucontext->device,
				       "out of UARs: each open context takes one of the card's %d; close some, or share a context between threads\n",
				       mdev->caps.num_uars - mdev->caps.reserved_uars);
	return err;
}

static void mlx4r_dealloc_ucontext(struct ib_ucontext *ibucontext)
{
	mlx4_uar_free(to_mlx4r_dev(ibucontext->device)->mdev, &to_mlx4r_ucontext(ibucontext)->uar);
}

/* The HCA's clock shares its page with other registers, so the mapping stays read-only. */
static int prepare_clock_mapping(struct mlx4_dev *mdev, struct vm_area_struct *vma,
				 unsigned long *pfn)
{
	struct mlx4_clock_params clock;
	int err;

	err = mlx4_get_internal_clock_params(mdev, &clock);
	if (err)
		return err;
	if (vma->vm_flags & VM_WRITE)
		return -EPERM;

	vm_flags_clear(vma, VM_MAYWRITE);
	*pfn = PHYS_PFN(pci_resource_start(mdev->persist->pdev, clock.bar) + clock.offset);
	return 0;
}

static int mlx4r_mmap(struct ib_ucontext *ibucontext, struct vm_area_struct *vma)
{
	struct mlx4_dev *mdev = to_mlx4r_dev(ibucontext->device)->mdev;
	unsigned long pfn = to_mlx4r_ucontext(ibucontext)->uar.pfn;
	pgprot_t prot = pgprot_noncached(vma->vm_page_prot);
	int err = 0;

	if (vma->vm_pgoff == MLX4R_MMAP_CLOCK) {
		err = prepare_clock_mapping(mdev, vma, &pfn);
	} else if (vma->vm_pgoff == MLX4R_MMAP_BLUEFLAME && mdev->caps.bf_reg_size) {
		/* The BlueFlame pages follow the UAR pages, in the same order. */
		pfn += mdev->caps.num_uars;
		prot = pgprot_writecombine(vma->vm_page_prot);
	} else if (vma->vm_pgoff != MLX4R_MMAP_DOORBELLS) {
		err = -EINVAL;
	}
	if (err)
		return err;

	/* rdma_user_mmap_io() checks the length, and lets the RDMA core revoke the mapping. */
	return rdma_user_mmap_io(ibucontext, vma, pfn, PAGE_SIZE, prot, NULL);
}

/* The RDMA core revokes the mappings itself, but only for a driver that has this operation. */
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
