// SPDX-License-Identifier: GPL-2.0
/* Regions that kernel users register with a work request. */
#include "hw/defs.h"
#include "hw/mr.h"
#include "verbs/umem.h"

/*
 * A page list must be aligned, lie within one 4 KiB page, and stop short of that
 * page's last 8 bytes, or the card fails requests at random with local protection
 * errors. kmalloc() aligns a power of two to its size, and one spare entry keeps
 * the list off the end. MLX4_MAX_FAST_REG_PAGES and the spare fill 4 KiB exactly.
 */
static size_t bytes_for(u32 pages)
{
	return roundup_pow_of_two(max_t(size_t, (pages + 1) * sizeof(__be64), PAGE_LIST_ALIGN));
}

static size_t list_bytes(const struct mlx4r_page_list *list)
{
	return bytes_for(list->end - list->pages);
}

static int page_list_alloc(struct ib_device *ibdev, struct mlx4r_page_list *list, u32 pages)
{
	list->pages = kzalloc(bytes_for(pages), GFP_KERNEL);
	if (!list->pages)
		return -ENOMEM;

	list->end = list->pages + pages;
	list->dma = ib_dma_map_single(ibdev, list->pages, list_bytes(list), DMA_TO_DEVICE);
	if (!ib_dma_mapping_error(ibdev, list->dma))
		return 0;

	kfree(list->pages);
	return -ENOMEM;
}

void mlx4r_page_list_free(struct ib_device *ibdev, struct mlx4r_page_list *list)
{
	ib_dma_unmap_single(ibdev, list->dma, list_bytes(list), DMA_TO_DEVICE);
	kfree(list->pages);
}

static struct ib_mr *mlx4r_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_pages)
{
	const struct mlx4r_pinned room = { .pages = max_pages };
	struct mlx4r_page_list list = {};
	struct mlx4r_refusal why;
	struct mlx4r_mr *mr;
	int err;

	if (mlx4r_outside(&why, "mr_type", type, IB_MR_TYPE_MEM_REG, IB_MR_TYPE_MEM_REG) ||
	    mlx4r_above(&why, "max_num_sg", max_pages, MLX4_MAX_FAST_REG_PAGES))
		return ERR_PTR(mlx4r_refuse(to_mlx4r_dev(pd->device), "alloc_mr", &why));

	err = page_list_alloc(pd->device, &list, max_pages);
	if (err)
		return ERR_PTR(err);

	mr = mlx4r_mr_create(pd, 0, 0, 0, &room);
	if (IS_ERR(mr)) {
		mlx4r_page_list_free(pd->device, &list);
		return ERR_CAST(mr);
	}

	mr->list = list;
	return &mr->ibmr;
}

static int append_page(struct ib_mr *ibmr, u64 address)
{
	struct mlx4r_page_list *list = &to_mlx4r_mr(ibmr)->list;

	if (list->next == list->end)
		return -ENOMEM;

	*list->next++ = cpu_to_be64(address | MLX4_MTT_FLAG_PRESENT);
	return 0;
}

static int mlx4r_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int entries,
			   unsigned int *offset)
{
	struct mlx4r_page_list *list = &to_mlx4r_mr(ibmr)->list;
	size_t bytes = (void *)list->end - (void *)list->pages;
	int mapped;

	ib_dma_sync_single_for_cpu(ibmr->device, list->dma, bytes, DMA_TO_DEVICE);
	list->next = list->pages;
	mapped = ib_sg_to_pages(ibmr, sg, entries, offset, append_page);
	ib_dma_sync_single_for_device(ibmr->device, list->dma, bytes, DMA_TO_DEVICE);
	return mapped;
}

const struct ib_device_ops mlx4r_fast_mr_ops = {
	.alloc_mr = mlx4r_alloc_mr,
	.map_mr_sg = mlx4r_map_mr_sg,
};
