// SPDX-License-Identifier: GPL-2.0
/*
 * Kbuild.probes compiles each section alone, and defines HAVE_X if PROBE_HAVE_X compiles.
 * Distributions backport, so a kernel's version number says too little.
 */

#define TYPE_OF(verb)			typeof_member(const struct ib_device_ops, verb)
#define HAS_VERB(verb)			static_assert(sizeof(TYPE_OF(verb)))
#define VERB_IS(verb, result, ...) \
	static_assert(__same_type(TYPE_OF(verb), typeof(result(__VA_ARGS__)) *))

/* If this fails, the compiler or the headers are broken, and the other probes mean nothing. */
#ifdef PROBE_HAVE_RDMA_HEADERS
#include <rdma/ib_verbs.h>
#endif

#ifdef PROBE_HAVE_AUXILIARY_MLX4
#include <linux/mlx4/driver.h>
void *probe = mlx4_register_auxiliary_driver;
#endif

#ifdef PROBE_HAVE_MLX4_PUT_QP
#include <linux/mlx4/qp.h>
void *probe = mlx4_put_qp;
#endif

#ifdef PROBE_HAVE_LINUX_UNALIGNED_H
#include <linux/unaligned.h>
#endif

#ifdef PROBE_HAVE_VM_FLAGS_CLEAR
#include <linux/mm.h>
void *probe = vm_flags_clear;
#endif

#ifdef PROBE_HAVE_UMEM_GET_VA
#include <rdma/ib_umem.h>
void *probe = ib_umem_get_va;
#endif

#ifdef PROBE_HAVE_UMEM_START_DMA_ADDR
#include <rdma/ib_umem.h>
void *probe = ib_umem_start_dma_addr;
#endif

#ifdef PROBE_HAVE_UDATA_IN_EMPTY
#include <rdma/uverbs_ioctl.h>
void *probe = ib_is_udata_in_empty;
#endif

#ifdef PROBE_HAVE_CREATE_CQ_BUNDLE
#include <rdma/ib_verbs.h>
VERB_IS(create_cq, int, struct ib_cq *, const struct ib_cq_init_attr *,
	struct uverbs_attr_bundle *);
#endif

#ifdef PROBE_HAVE_RESIZE_USER_CQ
#include <rdma/ib_verbs.h>
HAS_VERB(resize_user_cq);
#endif

#ifdef PROBE_HAVE_DMA_HANDLE
#include <rdma/ib_verbs.h>
HAS_VERB(alloc_dmah);
#endif

#ifdef PROBE_HAVE_DMABUF_UDATA
#include <rdma/ib_verbs.h>
VERB_IS(reg_user_mr_dmabuf, struct ib_mr *, struct ib_pd *, u64, u64, u64, int, int,
	struct ib_udata *);
#endif

#ifdef PROBE_HAVE_DEVICE_GET_NETDEV
#include <rdma/ib_verbs.h>
void *probe = ib_device_get_netdev;
#endif

#ifdef PROBE_HAVE_REPORT_PORT_EVENT
#include <rdma/ib_verbs.h>
HAS_VERB(report_port_event);
#endif

#ifdef PROBE_HAVE_COUNTER_INIT
#include <rdma/ib_verbs.h>
HAS_VERB(counter_init);
#endif

#ifdef PROBE_HAVE_COUNTER_PORT
#include <rdma/ib_verbs.h>
VERB_IS(counter_unbind_qp, int, struct ib_qp *, u32);
#endif

#ifdef PROBE_HAVE_FILL_RES_SRQ
#include <rdma/ib_verbs.h>
HAS_VERB(fill_res_srq_entry);
#endif

/* The last probe stops the build if compat/ is not enough for the kernel. */
#ifdef PROBE_SUPPORTED
#include <linux/cleanup.h>
#include "compat/compat.h"

#ifndef HAVE_CREATE_CQ_BUNDLE
VERB_IS(create_cq, int, struct ib_cq *, const struct ib_cq_init_attr *, struct ib_udata *);
#endif
#ifdef HAVE_RESIZE_USER_CQ
VERB_IS(resize_user_cq, int, struct ib_cq *, unsigned int, struct ib_udata *);
#else
VERB_IS(resize_cq, int, struct ib_cq *, int, struct ib_udata *);
#endif
#ifdef HAVE_DMA_HANDLE
VERB_IS(reg_user_mr, struct ib_mr *, struct ib_pd *, u64, u64, u64, int, struct ib_dmah *,
	struct ib_udata *);
#else
VERB_IS(reg_user_mr, struct ib_mr *, struct ib_pd *, u64, u64, u64, int, struct ib_udata *);
#endif
#ifdef HAVE_DMA_HANDLE
VERB_IS(reg_user_mr_dmabuf, struct ib_mr *, struct ib_pd *, u64, u64, u64, int, int,
	struct ib_dmah *, struct uverbs_attr_bundle *);
#elif !defined(HAVE_DMABUF_UDATA)
VERB_IS(reg_user_mr_dmabuf, struct ib_mr *, struct ib_pd *, u64, u64, u64, int, int,
	struct uverbs_attr_bundle *);
#endif
#ifndef HAVE_COUNTER_PORT
VERB_IS(counter_unbind_qp, int, struct ib_qp *);
#endif
#ifndef HAVE_AUXILIARY_MLX4
void *bind = mlx4_register_interface;
#endif

struct ib_device_attr attr = { .kernel_cap_flags = IBK_LOCAL_DMA_LKEY };
void *pin = ib_umem_get_va;
#endif
