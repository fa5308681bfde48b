// SPDX-License-Identifier: GPL-2.0
/* Registers an RDMA device for each card that the binding offers. */
#include <linux/module.h>

#include "hw/abi.h"
#include "compat/bind.h"

/* A card that this driver declines is left for mlx4_ib to take. */
static const char *reason_to_decline(struct mlx4_dev *core)
{
	int port;

	if (mlx4_is_mfunc(core))
		return "SR-IOV is not supported";
	for (port = 1; port <= core->caps.num_ports; port++)
		if (core->caps.port_mask[port] != MLX4_PORT_TYPE_IB &&
		    !mlx4r_is_ethernet(&core->caps, port))
			return "a port is neither InfiniBand nor Ethernet";
	return core->caps.num_ports ? NULL : "it has no ports";
}

static void offer_verbs(struct mlx4r_dev *dev)
{
	static const struct ib_device_ops *const always[] = {
		&mlx4r_device_ops, &mlx4r_port_ops, &mlx4r_mad_ops, &mlx4r_counter_ops,
		&mlx4r_ucontext_ops, &mlx4r_pd_ops, &mlx4r_ah_ops, &mlx4r_mr_ops,
		&mlx4r_fast_mr_ops, &mlx4r_cq_ops, &mlx4r_poll_ops, &mlx4r_srq_ops,
		&mlx4r_qp_ops, &mlx4r_qp_state_ops, &mlx4r_mcast_ops, &mlx4r_send_ops,
		&mlx4r_recv_ops, &mlx4r_gid_ops, &mlx4r_resource_ops, &mlx4r_flow_ops,
	};
	const struct mlx4_caps *caps = &dev->core->caps;
	struct ib_device *ibdev = &dev->ibdev;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(always); i++)
		ib_set_device_ops(ibdev, always[i]);
	if (caps->flags & MLX4_DEV_CAP_FLAG_XRC)
		ib_set_device_ops(ibdev, &mlx4r_xrcd_ops);
	if ((caps->flags & MLX4_DEV_CAP_FLAG_MEM_WINDOW) ||
	    (caps->bmme_flags & MLX4_BMME_FLAG_TYPE_2_WIN))
		ib_set_device_ops(ibdev, &mlx4r_mw_ops);
	if (caps->flags & MLX4_DEV_CAP_FLAG_COUNTERS)
		ib_set_device_ops(ibdev, &mlx4r_qp_counter_ops);
	if (mlx4r_offers_rss(caps)) {
		ib_set_device_ops(ibdev, &mlx4r_wq_ops);
		ib_set_device_ops(ibdev, &mlx4r_rss_ops);
	}
	if (mlx4r_has_port(caps, MLX4_PORT_TYPE_ETH))
		ib_set_device_ops(ibdev, &mlx4r_netdev_ops);
	mlx4r_set_compat_ops(ibdev);
	ibdev->ops.uverbs_abi_ver = mlx4r_abi_version(caps);
}

static struct mlx4r_dev *new_device(struct mlx4_dev *core)
{
	struct mlx4r_dev *dev = ib_alloc_device(mlx4r_dev, ibdev);
	size_t i;

	if (!dev)
		return NULL;

	dev->core = core;
	mutex_init(&dev->description_mutex);
	mutex_init(&dev->records_mutex);
	spin_lock_init(&dev->doorbell_lock);
	spin_lock_init(&dev->event_lock);
	spin_lock_init(&dev->flush_lock);
	xa_init_flags(&dev->polled_qps, XA_FLAGS_LOCK_IRQ);
	for (i = 0; i < ARRAY_SIZE(dev->ports); i++)
		mlx4r_port_init(&dev->ports[i]);

	dev->ibdev.dev.parent = &core->persist->pdev->dev;
	dev->ibdev.node_type = RDMA_NODE_IB_CA;
	dev->ibdev.phys_port_cnt = mlx4_is_bonded(core) ? 1 : core->caps.num_ports;
	dev->ibdev.local_dma_lkey = core->caps.reserved_lkey;
	offer_verbs(dev);
	return dev;
}

static int map_doorbells(struct mlx4r_dev *dev)
{
	int err = mlx4_uar_alloc(dev->core, &dev->uar);

	if (err)
		return err;

	dev->doorbells = ioremap(PFN_PHYS(dev->uar.pfn), PAGE_SIZE);
	if (dev->doorbells)
		return 0;

	mlx4_uar_free(dev->core, &dev->uar);
	return -ENOMEM;
}

static void unmap_doorbells(struct mlx4r_dev *dev)
{
	iounmap(dev->doorbells);
	mlx4_uar_free(dev->core, &dev->uar);
}

/* mlx4_core deals its EQs out to the ports, and wants to hear which one is asking. */
static int claim_vector(struct mlx4_dev *core, int vector)
{
	int port;

	for (port = 1; port <= core->caps.num_ports; port++)
		if (mlx4_is_eq_vector_valid(core, port, vector))
			return mlx4_assign_eq(core, port, &vector);
	return -ENOSPC;
}

/* Completion vector N is mlx4_core's EQ N. Fewer than all of them will do. */
static int claim_vectors(struct mlx4r_dev *dev)
{
	int err = 0, count = 0;

	while (!err && count < dev->core->caps.num_comp_vectors) {
		err = claim_vector(dev->core, count);
		count += !err;
	}
	dev->ibdev.num_comp_vectors = count;
	return count ? 0 : err;
}

static void release_vectors(struct mlx4r_dev *dev)
{
	int vector;

	for (vector = 0; vector < dev->ibdev.num_comp_vectors; vector++)
		mlx4_release_eq(dev->core, vector);
}

static int prepare_card(struct mlx4r_dev *dev)
{
	int err = mlx4r_read_identity(dev);
	u32 port;

	if (err)
		return err;

	rdma_for_each_port(&dev->ibdev, port)
		if (!mlx4r_port_is_ethernet(dev, port))
			mlx4r_read_lanes(dev, port);
	if (!(dev->core->caps.flags2 & MLX4_DEV_CAP_FLAG2_ROCE_V1_V2))
		return 0;
	return mlx4_config_roce_v2_port(dev->core, ROCE_V2_UDP_DPORT);
}

/* mlx4_en speaks for the Ethernet ports. */
static void tell_devlink(struct mlx4r_dev *dev, bool present)
{
	u32 port;

	rdma_for_each_port(&dev->ibdev, port) {
		struct devlink_port *link = mlx4_get_devlink_port(dev->core, port);

		if (mlx4r_port_is_ethernet(dev, port))
			continue;
		if (present)
			devlink_port_type_ib_set(link, &dev->ibdev);
		else
			devlink_port_type_clear(link);
	}
}

static int go_public(struct mlx4r_dev *dev)
{
	const char *name = mlx4_is_bonded(dev->core) ? "mlx4_bond_%d" : "mlx4_%d";
	int err;

	err = mlx4r_netdevs_follow(dev);
	if (err)
		return err;

	err = ib_register_device(&dev->ibdev, name, dev->ibdev.dev.parent);
	if (err)
		goto leave_netdevs;

	/* The RDMA core registers a device even if it cannot create QP0 and QP1. */
	if (!mlx4r_has_trap_agents(dev)) {
		err = -EIO;
		goto unregister;
	}

	mlx4r_events_announce(dev);
	tell_devlink(dev, true);
	return 0;

unregister:
	ib_unregister_device(&dev->ibdev);
leave_netdevs:
	mlx4r_netdevs_leave(dev);
	return err;
}

static int start_device(struct mlx4r_dev *dev)
{
	int err;

	dev->qp_events = alloc_workqueue("mlx4_rdma", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (!dev->qp_events)
		return -ENOMEM;

	err = map_doorbells(dev);
	if (err)
		goto destroy_workqueue;

	err = claim_vectors(dev);
	if (err)
		goto unmap;

	/* Listen before anything is read, so that no change falls in between. */
	err = mlx4r_subscribe(dev);
	if (err)
		goto release;

	mlx4r_traffic_start(dev);
	err = prepare_card(dev) ?: go_public(dev);
	if (err)
		goto stop_events;
	return 0;

stop_events:
	mlx4r_icm_unpin(dev);
	mlx4r_traffic_stop(dev);
	mlx4r_unsubscribe(dev);
release:
	release_vectors(dev);
unmap:
	unmap_doorbells(dev);
destroy_workqueue:
	destroy_workqueue(dev->qp_events);
	return err;
}

struct mlx4r_dev *mlx4r_probe(struct mlx4_dev *core)
{
	const char *reason = reason_to_decline(core);
	struct mlx4r_dev *dev;
	int err;

	if (reason) {
		dev_info(&core->persist->pdev->dev, KBUILD_MODNAME " leaves this card alone: %s\n",
			 reason);
		return ERR_PTR(-ENODEV);
	}

	dev = new_device(core);
	if (!dev)
		return ERR_PTR(-ENOMEM);

	err = start_device(dev);
	if (err) {
		ib_dealloc_device(&dev->ibdev);
		return ERR_PTR(err);
	}
	return dev;
}

void mlx4r_remove(struct mlx4r_dev *dev)
{
	int port;

	tell_devlink(dev, false);
	mlx4r_events_hush(dev);
	mlx4r_netdevs_leave(dev);
	/* The card may die while the device's users wait for their last requests. */
	ib_unregister_device(&dev->ibdev);
	mlx4r_unsubscribe(dev);
	/* Destroying QP0 has closed each port; mlx4_ib leaves a card with a second close. */
	mlx4_foreach_port(port, dev->core, MLX4_PORT_TYPE_IB)
		mlx4_CLOSE_PORT(dev->core, port);

	mlx4r_icm_unpin(dev);
	mlx4r_traffic_stop(dev);
	release_vectors(dev);
	unmap_doorbells(dev);
	destroy_workqueue(dev->qp_events);
	ib_dealloc_device(&dev->ibdev);
}

static int __init mlx4r_init(void)
{
	int err = ib_register_client(&mlx4r_trap_client);

	if (err)
		return err;

	err = mlx4r_bind();
	if (err)
		ib_unregister_client(&mlx4r_trap_client);
	return err;
}
module_init(mlx4r_init);

static void __exit mlx4r_exit(void)
{
	mlx4r_unbind();
	ib_unregister_client(&mlx4r_trap_client);
}
module_exit(mlx4r_exit);

MODULE_DESCRIPTION("RDMA driver for Mellanox ConnectX-2, -3 and -3 Pro");
MODULE_LICENSE("GPL");
