/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The driver is written for the newest kernel. This header supplies what older kernels lack,
 * ops.c adapts the verbs whose signatures differ, and probes.c decides each HAVE_ macro.
 */
#ifndef MLX4R_COMPAT_H
#define MLX4R_COMPAT_H

#include <linux/mlx4/driver.h>
#include <linux/mlx4/qp.h>
#include <linux/mm.h>
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>

#include "probed.h"

#ifdef HAVE_LINUX_UNALIGNED_H
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

struct ib_dmah;

#ifndef HAVE_VM_FLAGS_CLEAR
static inline void vm_flags_clear(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags &= ~flags;
}
#endif

#ifndef HAVE_MLX4_PUT_QP
/* An older mlx4_core drops its reference itself, when the event callback returns. */
static inline void mlx4_put_qp(struct mlx4_qp *qp)
{
}
#endif

#ifndef HAVE_UMEM_GET_VA
#define ib_umem_get_va	ib_umem_get
#endif

#ifndef HAVE_UMEM_START_DMA_ADDR
static inline dma_addr_t ib_umem_start_dma_addr(struct ib_umem *umem)
{
	return ib_umem_offset(umem) + sg_dma_address(umem->sgt_append.sgt.sgl);
}
#endif

#ifndef ib_copy_validate_udata_in
static inline int mlx4r_compat_udata_in(struct ib_udata *udata, void *ucmd, size_t size,
					size_t min_size)
{
	int err;

	if (udata->inlen < min_size)
		return -EINVAL;

	err = copy_struct_from_user(ucmd, size, udata->inbuf, udata->inlen);
	return err == -E2BIG ? -EOPNOTSUPP : err;
}

#define ib_copy_validate_udata_in(udata, ucmd, last) \
	mlx4r_compat_udata_in(udata, &(ucmd), sizeof(ucmd), offsetofend(typeof(ucmd), last))
#endif

#ifndef HAVE_UDATA_IN_EMPTY
static inline int ib_is_udata_in_empty(struct ib_udata *udata)
{
	if (udata && udata->inlen && !ib_is_udata_cleared(udata, 0, udata->inlen))
		return -EOPNOTSUPP;
	return 0;
}
#endif

/* ops.c. Call after all other ib_device_ops have been set. */
void mlx4r_set_compat_ops(struct ib_device *ibdev);

#endif
