// SPDX-License-Identifier: GPL-2.0
/*
 * What "mlx4-rdma run" preloads: an ibv_reg_dmabuf_mr() that works on an mlx4 device. libibverbs
 * does not know such an MR, so the two verbs that would hand it to the provider are here too.
 */
#include <dlfcn.h>
#include <pthread.h>

#include "private.h"

struct verbs {
	typeof(ibv_reg_dmabuf_mr) *reg_dmabuf_mr;
	typeof(ibv_dereg_mr) *dereg_mr;
	typeof(ibv_rereg_mr) *rereg_mr;
};

static struct verbs of_libibverbs;

static void find_verbs(void)
{
	of_libibverbs = (struct verbs){
		.reg_dmabuf_mr = dlvsym(RTLD_NEXT, "ibv_reg_dmabuf_mr", "IBVERBS_1.12"),
		.dereg_mr = dlvsym(RTLD_NEXT, "ibv_dereg_mr", "IBVERBS_1.1"),
		.rereg_mr = dlvsym(RTLD_NEXT, "ibv_rereg_mr", "IBVERBS_1.1"),
	};
}

/* Also a constructor, since dlvsym() takes the loader's lock, which a verb should not. */
static __attribute__((__constructor__)) const struct verbs *libibverbs(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, find_verbs);
	return &of_libibverbs;
}

struct ibv_mr *ibv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t iova,
				 int fd, int access)
{
	if (mlx4d_check_device(pd->context))
		return mlx4d_reg_dmabuf_mr(pd, offset, length, iova, fd, access);
	return libibverbs()->reg_dmabuf_mr(pd, offset, length, iova, fd, access);
}

int ibv_dereg_mr(struct ibv_mr *mr)
{
	if (mlx4d_is_claimed(mr))
		return mlx4d_dereg_dmabuf_mr(mr) ? errno : 0;
	return libibverbs()->dereg_mr(mr);
}

int ibv_rereg_mr(struct ibv_mr *mr, int flags, struct ibv_pd *pd, void *addr, size_t length,
		 int access)
{
	if (!mlx4d_is_claimed(mr))
		return libibverbs()->rereg_mr(mr, flags, pd, addr, length, access);

	/* As libibverbs answers for another provider's dma-buf MR */
	errno = EINVAL;
	return IBV_REREG_MR_ERR_INPUT;
}
