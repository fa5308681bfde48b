/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What differs between kernels, but for the way of binding. scripts/probes.c
 * decides each HAVE_ name.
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

#ifndef HAVE_VM_FLAGS_CLEAR
static inline void vm_flags_clear(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags &= ~flags;
}
#endif

#ifndef HAVE_MLX4_PUT_QP
/* Here mlx4_core drops its reference itself, when the callback returns. */
static inline void mlx4_put_qp(struct mlx4_qp *qp)
{
}
#endif

#ifndef HAVE_UMEM_GET_VA
#define ib_umem_get_va	ib_umem_get
#endif

/* The last argument of create_cq, which is NULL for a caller in the kernel */
#ifdef HAVE_CREATE_CQ_BUNDLE
#define mlx4r_cq_call	uverbs_attr_bundle

static inline struct ib_udata *mlx4r_cq_udata(struct uverbs_attr_bundle *call)
{
	return call ? &call->driver_udata : NULL;
}
#else
#define mlx4r_cq_call	ib_udata

static inline struct ib_udata *mlx4r_cq_udata(struct ib_udata *call)
{
	return call;
}
#endif

/* With the new name, only programs can resize a CQ. */
#ifdef HAVE_RESIZE_USER_CQ
#define resize_cq	resize_user_cq
#define mlx4r_cqe_count	unsigned int
#else
#define mlx4r_cqe_count	int
#endif

/* The handle is always NULL, since only a driver with alloc_dmah can make one. */
#ifdef HAVE_DMA_HANDLE
#define AFTER_DMA_HANDLE(...)	struct ib_dmah *dmah, __VA_ARGS__
#else
#define AFTER_DMA_HANDLE(...)	__VA_ARGS__
#endif

/* The port is the counter's own. */
#ifdef HAVE_COUNTER_PORT
#define BEFORE_COUNTER_PORT(...)	__VA_ARGS__, u32 port
#else
#define BEFORE_COUNTER_PORT(...)	__VA_ARGS__
#endif

#ifdef HAVE_FILL_RES_SRQ
#define IF_FILL_RES_SRQ(...)	__VA_ARGS__
#else
#define IF_FILL_RES_SRQ(...)
#endif

static inline void mlx4r_ignore_port_event(struct ib_device *ibdev, struct net_device *netdev,
					   unsigned long event)
{
}

static inline void mlx4r_ignore_new_counter(struct rdma_counter *counter)
{
}

/* What a newer core needs to behave as the older ones do */
static inline void mlx4r_set_compat_ops(struct ib_device *ibdev)
{
#ifdef HAVE_REPORT_PORT_EVENT
	/* It would report an Ethernet port's state, but not a bond's. netdev.c does both. */
	ibdev->ops.report_port_event = mlx4r_ignore_port_event;
#endif
#ifdef HAVE_COUNTER_INIT
	/* It uses these without a check. */
	ibdev->ops.counter_init = mlx4r_ignore_new_counter;
	ibdev->ops.size_rdma_counter = sizeof(struct rdma_counter);
#endif
}

#endif
