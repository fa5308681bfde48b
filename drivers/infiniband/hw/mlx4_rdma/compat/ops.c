// SPDX-License-Identifier: GPL-2.0
/* Sets the ib_device_ops that differ between kernels. The verbs have the newest signatures. */
#include "verbs/verbs.h"

#ifndef HAVE_CREATE_CQ_BUNDLE
static int mlx4r_create_cq_compat(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
				  struct ib_udata *udata)
{
	struct uverbs_attr_bundle *attrs = NULL;

	if (udata)
		attrs = container_of(udata, struct uverbs_attr_bundle, driver_udata);
	return mlx4r_create_cq(ibcq, attr, attrs);
}
#endif

#ifndef HAVE_RESIZE_USER_CQ
/* Under this older name, kernel consumers can resize their CQs too. */
static int mlx4r_resize_cq_compat(struct ib_cq *ibcq, int cqe, struct ib_udata *udata)
{
	return mlx4r_resize_cq(ibcq, cqe, udata);
}
#endif

#ifndef HAVE_DMA_HANDLE
static struct ib_mr *mlx4r_reg_user_mr_compat(struct ib_pd *pd, u64 start, u64 length, u64 iova,
					      int access, struct ib_udata *udata)
{
	return mlx4r_reg_user_mr(pd, start, length, iova, access, NULL, udata);
}

#ifdef HAVE_DMABUF_UDATA
#define dmabuf_attrs	ib_udata
#else
#define dmabuf_attrs	uverbs_attr_bundle
#endif

static struct ib_mr *mlx4r_reg_user_mr_dmabuf_compat(struct ib_pd *pd, u64 offset, u64 length,
						     u64 iova, int fd, int access,
						     struct dmabuf_attrs *unused)
{
	return mlx4r_reg_user_mr_dmabuf(pd, offset, length, iova, fd, access, NULL, NULL);
}
#endif

#ifndef HAVE_COUNTER_PORT
static int mlx4r_counter_bind_qp_compat(struct rdma_counter *counter, struct ib_qp *ibqp)
{
	return mlx4r_counter_bind_qp(counter, ibqp, counter->port);
}

static int mlx4r_counter_unbind_qp_compat(struct ib_qp *ibqp)
{
	return mlx4r_counter_unbind_qp(ibqp, ibqp->port);
}
#endif

#ifdef HAVE_COUNTER_INIT
/* The RDMA core calls counter_init without checking that it exists. */
static void mlx4r_counter_init(struct rdma_counter *counter)
{
}
#endif

#ifdef HAVE_REPORT_PORT_EVENT
/* The RDMA core's default reports an Ethernet port's state but not a bond's. netdev.c does both. */
static void mlx4r_report_port_event(struct ib_device *ibdev, struct net_device *netdev,
				    unsigned long event)
{
}
#endif

static void set_counter_ops(struct ib_device *ibdev)
{
#ifdef HAVE_COUNTER_PORT
	ibdev->ops.counter_bind_qp = mlx4r_counter_bind_qp;
	ibdev->ops.counter_unbind_qp = mlx4r_counter_unbind_qp;
#else
	ibdev->ops.counter_bind_qp = mlx4r_counter_bind_qp_compat;
	ibdev->ops.counter_unbind_qp = mlx4r_counter_unbind_qp_compat;
#endif
#ifdef HAVE_COUNTER_INIT
	ibdev->ops.counter_init = mlx4r_counter_init;
	ibdev->ops.size_rdma_counter = sizeof(struct rdma_counter);
#endif
}

void mlx4r_set_compat_ops(struct ib_device *ibdev)
{
#ifdef HAVE_CREATE_CQ_BUNDLE
	ibdev->ops.create_cq = mlx4r_create_cq;
#else
	ibdev->ops.create_cq = mlx4r_create_cq_compat;
#endif
#ifdef HAVE_RESIZE_USER_CQ
	ibdev->ops.resize_user_cq = mlx4r_resize_cq;
#else
	ibdev->ops.resize_cq = mlx4r_resize_cq_compat;
#endif
#ifdef HAVE_DMA_HANDLE
	ibdev->ops.reg_user_mr = mlx4r_reg_user_mr;
	ibdev->ops.reg_user_mr_dmabuf = mlx4r_reg_user_mr_dmabuf;
#else
	ibdev->ops.reg_user_mr = mlx4r_reg_user_mr_compat;
	ibdev->ops.reg_user_mr_dmabuf = mlx4r_reg_user_mr_dmabuf_compat;
#endif
#ifdef HAVE_FILL_RES_SRQ
	ibdev->ops.fill_res_srq_entry = mlx4r_fill_res_srq;
#endif
#ifdef HAVE_REPORT_PORT_EVENT
	ibdev->ops.report_port_event = mlx4r_report_port_event;
#endif
#ifndef HAVE_DEVICE_GET_NETDEV
	/*
	 * Here SMC-R calls get_netdev itself, and ignores ib_device_set_netdev(). With get_netdev,
	 * ksmbd does not find IPoIB's child interfaces, so an HCA without Ethernet omits it.
	 */
	if (mlx4r_has_port(&to_mlx4r_dev(ibdev)->mdev->caps, MLX4_PORT_TYPE_ETH))
		ib_set_device_ops(ibdev, &mlx4r_netdev_ops);
#endif
	if (ibdev->ops.counter_alloc_stats)
		set_counter_ops(ibdev);
}
