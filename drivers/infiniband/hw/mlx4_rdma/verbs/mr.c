// SPDX-License-Identifier: GPL-2.0
/* The objects that have an MPT: DMA MRs, user MRs, fast registration MRs, and MWs. */
#include "verbs/verbs.h"

/* mlx4_mr_alloc() sets the key once it has an MPT, and then allocates the MTTs. */
static void report_mr_alloc_failure(struct mlx4r_dev *dev, const struct mlx4r_mr *mr, int npages)
{
	if (mr->mmr.key)
		mlx4r_report_no_mtts(dev, npages);
	else
		ibdev_info_ratelimited(&dev->ibdev,
				       "out of MPTs: the card has %d MRs and MWs; register fewer, larger regions\n",
				       dev->mdev->quotas.mpt);
}

/*
 * Creates an MR and passes its MPT to the HCA. With no @pages->npages the MR maps DMA addresses
 * directly. With pages but no umem, its MTTs wait for a fast registration.
 */
static struct mlx4r_mr *create_mr(struct ib_pd *pd, u64 iova, u64 length, u32 mpt_access,
				  const struct mlx4r_pinned *pages)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(pd->device);
	struct mlx4r_mr *mr;
	int err;

	mr = kzalloc(sizeof(*mr), GFP_KERNEL);
	if (!mr)
		return ERR_PTR(-ENOMEM);

	err = mlx4r_alloc_mr_reuse_icm(dev, mlx4r_pdn(pd), iova, length, mpt_access, pages,
				       &mr->mmr);
	if (err) {
		report_mr_alloc_failure(dev, mr, pages->npages);
		goto free;
	}

	if (pages->umem)
		err = mlx4r_write_mtts(dev, pages, &mr->mmr.mtt);
	if (!err)
		err = mlx4_mr_enable(dev->mdev, &mr->mmr);
	if (err)
		goto free_mpt;

	mr->umem = pages->umem;
	mr->ibmr.lkey = mr->mmr.key;
	mr->ibmr.rkey = mr->mmr.key;
	return mr;

free_mpt:
	mlx4_mr_free(dev->mdev, &mr->mmr);
free:
	kfree(mr);
	return ERR_PTR(err);
}

static struct ib_mr *mlx4r_get_dma_mr(struct ib_pd *pd, int access)
{
	static const struct mlx4r_pinned no_pages;
	struct mlx4r_mr *mr = create_mr(pd, 0, U64_MAX, mlx4r_mpt_access(access), &no_pages);

	return IS_ERR(mr) ? ERR_CAST(mr) : &mr->ibmr;
}

/* Releases @pinned if it fails. */
static struct ib_mr *create_user_mr(struct ib_pd *pd, u64 iova, u64 length, int access,
				    const struct mlx4r_pinned *pinned)
{
	struct mlx4r_mr *mr = create_mr(pd, iova, length, mlx4r_mpt_access(access), pinned);

	if (IS_ERR(mr)) {
		ib_umem_release(pinned->umem);
		return ERR_CAST(mr);
	}

	/* The RDMA core leaves the first two unset for a dma-buf. */
	mr->ibmr.iova = iova;
	mr->ibmr.length = length;
	mr->ibmr.page_size = BIT(pinned->page_shift);
	return &mr->ibmr;
}

/* @dmah is always NULL, since only a driver with alloc_dmah can create one. */
struct ib_mr *mlx4r_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access,
				struct ib_dmah *dmah, struct ib_udata *udata)
{
	struct mlx4r_pinned pinned;
	int err;

	err = mlx4r_pin_mr(to_mlx4r_dev(pd->device), start, length, iova, access, &pinned);
	return err ? ERR_PTR(err) : create_user_mr(pd, iova, length, access, &pinned);
}

struct ib_mr *mlx4r_reg_user_mr_dmabuf(struct ib_pd *pd, u64 offset, u64 length, u64 iova, int fd,
				       int access, struct ib_dmah *dmah,
				       struct uverbs_attr_bundle *attrs)
{
	struct mlx4r_pinned pinned;
	int err;

	err = mlx4r_pin_dmabuf(to_mlx4r_dev(pd->device), fd, offset, length, iova, access, &pinned);
	return err ? ERR_PTR(err) : create_user_mr(pd, iova, length, access, &pinned);
}

/*
 * A page list must be aligned, lie within one 4 KiB page, and stop short of that page's last
 * 8 bytes, or the HCA fails WRs at random with local protection errors. kmalloc() aligns a power
 * of two to its size, and one spare entry keeps the list off the end. MLX4_MAX_FAST_REG_PAGES
 * and the spare fill 4 KiB exactly.
 */
static size_t page_list_bytes(u32 npages)
{
	return roundup_pow_of_two(max_t(size_t, (npages + 1) * sizeof(__be64),
					MLX4R_PAGE_LIST_ALIGN));
}

static int alloc_page_list(struct ib_device *ibdev, struct mlx4r_page_list *list, u32 npages)
{
	size_t bytes = page_list_bytes(npages);

	list->pages = kzalloc(bytes, GFP_KERNEL);
	if (!list->pages)
		return -ENOMEM;

	list->end = list->pages + npages;
	list->dma = ib_dma_map_single(ibdev, list->pages, bytes, DMA_TO_DEVICE);
	if (!ib_dma_mapping_error(ibdev, list->dma))
		return 0;

	kfree(list->pages);
	return -ENOMEM;
}

static void free_page_list(struct ib_device *ibdev, struct mlx4r_page_list *list)
{
	ib_dma_unmap_single(ibdev, list->dma, page_list_bytes(list->end - list->pages),
			    DMA_TO_DEVICE);
	kfree(list->pages);
}

static struct ib_mr *mlx4r_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_num_sg)
{
	const struct mlx4r_pinned mtts_only = { .npages = max_num_sg };
	struct mlx4r_page_list list = {};
	struct mlx4r_refusal why;
	struct mlx4r_mr *mr;
	int err;

	if (mlx4r_outside(&why, "mr_type", type, IB_MR_TYPE_MEM_REG, IB_MR_TYPE_MEM_REG) ||
	    mlx4r_above(&why, "max_num_sg", max_num_sg, MLX4_MAX_FAST_REG_PAGES))
		return ERR_PTR(mlx4r_refuse(to_mlx4r_dev(pd->device), "alloc_mr", &why));

	err = alloc_page_list(pd->device, &list, max_num_sg);
	if (err)
		return ERR_PTR(err);

	mr = create_mr(pd, 0, 0, 0, &mtts_only);
	if (IS_ERR(mr)) {
		free_page_list(pd->device, &list);
		return ERR_CAST(mr);
	}

	mr->page_list = list;
	return &mr->ibmr;
}

static int mlx4r_append_page(struct ib_mr *ibmr, u64 dma_addr)
{
	struct mlx4r_page_list *list = &to_mlx4r_mr(ibmr)->page_list;

	if (list->next == list->end)
		return -ENOMEM;

	*list->next++ = cpu_to_be64(dma_addr | MLX4_MTT_FLAG_PRESENT);
	return 0;
}

static int mlx4r_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int sg_nents,
			   unsigned int *sg_offset)
{
	struct mlx4r_page_list *list = &to_mlx4r_mr(ibmr)->page_list;
	size_t bytes = (void *)list->end - (void *)list->pages;
	int mapped;

	ib_dma_sync_single_for_cpu(ibmr->device, list->dma, bytes, DMA_TO_DEVICE);
	list->next = list->pages;
	mapped = ib_sg_to_pages(ibmr, sg, sg_nents, sg_offset, mlx4r_append_page);
	ib_dma_sync_single_for_device(ibmr->device, list->dma, bytes, DMA_TO_DEVICE);
	return mapped;
}

static int mlx4r_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct mlx4r_mr *mr = to_mlx4r_mr(ibmr);
	int err;

	/* HW2SW_MPT fails while an MW is bound, and the MR then stays usable. */
	err = mlx4r_free_mr_keep_icm(to_mlx4r_dev(ibmr->device), &mr->mmr);
	if (err)
		return err;

	ib_umem_release(mr->umem);
	if (mr->page_list.pages)
		free_page_list(ibmr->device, &mr->page_list);
	kfree(mr);
	return 0;
}

const struct ib_device_ops mlx4r_mr_ops = {
	.get_dma_mr = mlx4r_get_dma_mr,
	.alloc_mr = mlx4r_alloc_mr,
	.map_mr_sg = mlx4r_map_mr_sg,
	.dereg_mr = mlx4r_dereg_mr,
};

/* User space binds an MW with a WR, which bypasses the driver. */
struct mlx4r_mw {
	struct ib_mw ibmw;
	struct mlx4_mw mmw;
};

static struct mlx4_mw *ibmw_to_mmw(struct ib_mw *ibmw)
{
	return &container_of(ibmw, struct mlx4r_mw, ibmw)->mmw;
}

static int mlx4r_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata)
{
	enum mlx4_mw_type type = ibmw->type == IB_MW_TYPE_2 ? MLX4_MW_TYPE_2 : MLX4_MW_TYPE_1;
	struct mlx4r_dev *dev = to_mlx4r_dev(ibmw->device);
	struct mlx4_mw *mmw = ibmw_to_mmw(ibmw);
	struct mlx4_dev *mdev = dev->mdev;
	u32 mark;
	int err;

	do {
		mark = mlx4r_mr_pin_mark(dev);
		err = mlx4_mw_alloc(mdev, mlx4r_pdn(ibmw->pd), type, mmw);
	} while (err && mlx4r_mr_pin_gave_way(dev, mark));
	if (err)
		return err;

	ibmw->rkey = mmw->key;
	err = mlx4_mw_enable(mdev, mmw);
	if (err)
		mlx4_mw_free(mdev, mmw);
	return err;
}

static int mlx4r_dealloc_mw(struct ib_mw *ibmw)
{
	mlx4_mw_free(to_mlx4r_dev(ibmw->device)->mdev, ibmw_to_mmw(ibmw));
	return 0;
}

const struct ib_device_ops mlx4r_mw_ops = {
	.alloc_mw = mlx4r_alloc_mw,
	.dealloc_mw = mlx4r_dealloc_mw,
	INIT_RDMA_OBJ_SIZE(ib_mw, mlx4r_mw, ibmw),
};
