// SPDX-License-Identifier: GPL-2.0
/* Binds to mlx4_core, and registers an ib_device for each HCA. */
#include <linux/dmapool.h>
#include <linux/module.h>

#include "hw/abi.h"
#include "main.h"
#include "sriov/sriov.h"
#include "verbs/verbs.h"

static const char *reason_to_decline(struct mlx4_dev *mdev)
{
	int port;

	for (port = 1; port <= mdev->caps.num_ports; port++)
		if (mdev->caps.port_mask[port] != MLX4_PORT_TYPE_IB &&
		    !mlx4r_is_eth(&mdev->caps, port))
			return "a port is neither InfiniBand nor Ethernet";
	return mdev->caps.num_ports ? NULL : "it has no ports";
}

static void set_device_ops(struct mlx4r_dev *dev)
{
	static const struct ib_device_ops *const always[] = {
		&mlx4r_device_ops, &mlx4r_port_ops, &mlx4r_mad_ops, &mlx4r_hw_stats_ops,
		&mlx4r_ucontext_ops, &mlx4r_pd_ops, &mlx4r_ah_ops, &mlx4r_mr_ops,
		&mlx4r_mr_rereg_ops, &mlx4r_cq_ops, &mlx4r_poll_ops, &mlx4r_srq_ops,
		&mlx4r_qp_ops, &mlx4r_qp_modify_ops, &mlx4r_mcast_ops, &mlx4r_send_ops,
		&mlx4r_recv_ops, &mlx4r_gid_ops, &mlx4r_restrack_ops, &mlx4r_flow_ops,
	};
	const struct mlx4_caps *caps = &dev->mdev->caps;
	struct ib_device *ibdev = &dev->ibdev;
	size_t i;

	/* First, since ib_set_device_ops() replaces no operation. */
	if (mlx4_is_mfunc(dev->mdev)) {
		ib_set_device_ops(ibdev, &mlx4r_proxy_recv_ops);
		ib_set_device_ops(ibdev, &mlx4r_proxy_poll_ops);
	}
	for (i = 0; i < ARRAY_SIZE(always); i++)
		ib_set_device_ops(ibdev, always[i]);
	if (!mlx4_is_slave(dev->mdev))
		ib_set_device_ops(ibdev, &mlx4r_device_stats_ops);
	if (mlx4_is_master(dev->mdev))
		ib_set_device_ops(ibdev, &mlx4r_vf_guid_ops);
	if (caps->flags & MLX4_DEV_CAP_FLAG_XRC)
		ib_set_device_ops(ibdev, &mlx4r_xrcd_ops);
	if ((caps->flags & MLX4_DEV_CAP_FLAG_MEM_WINDOW) ||
	    (caps->bmme_flags & MLX4_BMME_FLAG_TYPE_2_WIN))
		ib_set_device_ops(ibdev, &mlx4r_mw_ops);
	if (caps->flags & MLX4_DEV_CAP_FLAG_COUNTERS)
		ib_set_device_ops(ibdev, &mlx4r_qp_counter_ops);
	if (mlx4r_has_rss(caps)) {
		ib_set_device_ops(ibdev, &mlx4r_wq_ops);
		ib_set_device_ops(ibdev, &mlx4r_rss_ops);
	}
	mlx4r_set_compat_ops(ibdev);
	ibdev->ops.uverbs_abi_ver = mlx4r_abi_version(caps);
}

static struct mlx4r_dev *alloc_device(struct mlx4_dev *mdev)
{
	struct mlx4r_dev *dev = ib_alloc_device(mlx4r_dev, ibdev);

	if (!dev)
		return NULL;

	dev->mdev = mdev;
	mutex_init(&dev->node_desc_mutex);
	dev->bonded = mlx4_is_bonded(mdev) && !mlx4_is_mfunc(mdev);
	mutex_init(&dev->db_mutex);
	mutex_init(&dev->proxy_mutex);
	spin_lock_init(&dev->uar_lock);
	spin_lock_init(&dev->event_lock);
	spin_lock_init(&dev->flush_lock);
	spin_lock_init(&dev->kernel_qps_lock);
	INIT_LIST_HEAD(&dev->kernel_qps);
	mlx4r_icm_pin_init(dev);
	mlx4r_ports_init(dev);

	dev->ibdev.dev.parent = &mdev->persist->pdev->dev;
	dev->ibdev.node_type = RDMA_NODE_IB_CA;
	dev->ibdev.phys_port_cnt = dev->bonded ? 1 : mdev->caps.num_ports;
	dev->ibdev.local_dma_lkey = mdev->caps.reserved_lkey;
	set_device_ops(dev);
	return dev;
}

static void free_device(struct mlx4r_dev *dev)
{
	mlx4r_pf_free(dev);
	dma_pool_destroy(dev->db_pool);
	ib_dealloc_device(&dev->ibdev);
}

static int map_uar(struct mlx4r_dev *dev)
{
	int err = mlx4_uar_alloc(dev->mdev, &dev->uar);

	if (err)
		return err;

	dev->uar_map = ioremap(PFN_PHYS(dev->uar.pfn), PAGE_SIZE);
	if (dev->uar_map)
		return 0;

	mlx4_uar_free(dev->mdev, &dev->uar);
	return -ENOMEM;
}

static void unmap_uar(struct mlx4r_dev *dev)
{
	iounmap(dev->uar_map);
	mlx4_uar_free(dev->mdev, &dev->uar);
}

/* mlx4_core divides its EQs among the ports, and mlx4_assign_eq() needs the EQ's port. */
static int assign_eq(struct mlx4_dev *mdev, int vector)
{
	int port;

	for (port = 1; port <= mdev->caps.num_ports; port++)
		if (mlx4_is_eq_vector_valid(mdev, port, vector))
			return mlx4_assign_eq(mdev, port, &vector);
	return -ENOSPC;
}

/* Completion vector N is mlx4_core's EQ N. The device works with fewer than all of them. */
static int assign_eqs(struct mlx4r_dev *dev)
{
	int err = 0, count = 0;

	while (!err && count < dev->mdev->caps.num_comp_vectors) {
		err = assign_eq(dev->mdev, count);
		count += !err;
	}
	dev->ibdev.num_comp_vectors = count;
	return count ? 0 : err;
}

static void release_eqs(struct mlx4r_dev *dev)
{
	int vector;

	for (vector = 0; vector < dev->ibdev.num_comp_vectors; vector++)
		mlx4_release_eq(dev->mdev, vector);
}

static int init_hca(struct mlx4r_dev *dev)
{
	int err = mlx4r_init_node_data(dev);

	if (err)
		return err;

	mlx4r_update_all_sl2vl(dev);
	if (!(dev->mdev->caps.flags2 & MLX4_DEV_CAP_FLAG2_ROCE_V1_V2))
		return 0;
	return mlx4_config_roce_v2_port(dev->mdev, ROCE_V2_UDP_DPORT);
}

/* mlx4_en sets the devlink type of Ethernet ports. */
static void set_devlink_port_types(struct mlx4r_dev *dev, bool registered)
{
	u32 port;

	rdma_for_each_port(&dev->ibdev, port) {
		struct devlink_port *devlink_port = mlx4_get_devlink_port(dev->mdev, port);

		if (mlx4r_port_is_eth(dev, port))
			continue;
		if (registered)
			devlink_port_type_ib_set(devlink_port, &dev->ibdev);
		else
			devlink_port_type_clear(devlink_port);
	}
}

/* The PF relays its own consumers' last MADs too, so the relay ends only after they have. */
static void unregister_device(struct mlx4r_dev *dev)
{
	ib_unregister_device(&dev->ibdev);
	mlx4r_pf_stop(dev);
}

static int register_device(struct mlx4r_dev *dev)
{
	const char *name = dev->bonded ? "mlx4_bond_%d" : "mlx4_%d";
	int err;

	err = mlx4r_register_netdev_notifier(dev);
	if (err)
		return err;

	err = mlx4r_register_proxy_notifier(dev);
	if (err)
		goto unregister_netdev_notifier;

	err = ib_register_device(&dev->ibdev, name, dev->ibdev.dev.parent);
	if (err)
		goto unregister_proxy_notifier;

	/* The RDMA core registers a device even if it cannot create QP0 and QP1. */
	err = mlx4r_has_trap_agents(dev) ? mlx4r_pf_start(dev) : -EIO;
	if (err)
		goto unregister_device;

	mlx4r_events_enable(dev);
	set_devlink_port_types(dev, true);
	mlx4r_debugfs_add(dev);
	return 0;

unregister_device:
	unregister_device(dev);
unregister_proxy_notifier:
	mlx4r_unregister_proxy_notifier(dev);
unregister_netdev_notifier:
	mlx4r_unregister_netdev_notifier(dev);
	return err;
}

static int start_device(struct mlx4r_dev *dev)
{
	int err;

	dev->qp_event_wq = alloc_workqueue("mlx4_rdma", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (!dev->qp_event_wq)
		return -ENOMEM;

	err = map_uar(dev);
	if (err)
		goto destroy_workqueue;

	err = assign_eqs(dev);
	if (err)
		goto unmap_uar;

	/* Register for events before the first query, so that no change falls in between. */
	err = mlx4r_register_event_notifier(dev);
	if (err)
		goto release_eqs;

	mlx4r_counter_pools_init(dev);
	err = init_hca(dev) ?: mlx4r_netif_qpns_init(dev) ?: register_device(dev);
	if (err)
		goto unregister_notifier;
	return 0;

unregister_notifier:
	mlx4r_icm_unpin(dev);
	mlx4r_netif_qpns_cleanup(dev);
	mlx4r_counter_pools_cleanup(dev);
	mlx4r_unregister_event_notifier(dev);
release_eqs:
	release_eqs(dev);
unmap_uar:
	unmap_uar(dev);
destroy_workqueue:
	destroy_workqueue(dev->qp_event_wq);
	return err;
}

struct mlx4r_dev *mlx4r_add_device(struct mlx4_dev *mdev)
{
	const char *reason = reason_to_decline(mdev);
	struct mlx4r_dev *dev;
	int err;

	if (reason) {
		dev_info(&mdev->persist->pdev->dev, KBUILD_MODNAME " leaves this card alone: %s\n",
			 reason);
		return ERR_PTR(-ENODEV);
	}

	dev = alloc_device(mdev);
	if (!dev)
		return ERR_PTR(-ENOMEM);

	err = mlx4r_db_pool_create(dev) ?: mlx4r_pf_alloc(dev) ?: start_device(dev);
	if (err) {
		free_device(dev);
		return ERR_PTR(err);
	}
	return dev;
}

void mlx4r_remove_device(struct mlx4r_dev *dev)
{
	int port;

	mlx4r_debugfs_remove(dev);
	set_devlink_port_types(dev, false);
	mlx4r_events_disable(dev);
	/* NVMe waits out its timeouts if it sees the removal before its flushed completions. */
	flush_workqueue(dev->qp_event_wq);
	mlx4r_unregister_proxy_notifier(dev);
	mlx4r_unregister_netdev_notifier(dev);
	mlx4r_iov_sysfs_remove(dev->pf);
	/* A fatal error can still come while consumers drain their QPs, and must be handled. */
	unregister_device(dev);
	mlx4r_unregister_event_notifier(dev);
	/* Destroying QP0 has closed each port, but mlx4_ib ends with a second CLOSE_PORT. */
	mlx4_foreach_port(port, dev->mdev, MLX4_PORT_TYPE_IB)
		mlx4_CLOSE_PORT(dev->mdev, port);

	mlx4r_icm_unpin(dev);
	mlx4r_netif_qpns_cleanup(dev);
	mlx4r_counter_pools_cleanup(dev);
	release_eqs(dev);
	unmap_uar(dev);
	destroy_workqueue(dev->qp_event_wq);
	free_device(dev);
}

void mlx4r_handle_event(struct mlx4r_dev *dev, enum mlx4_dev_event event, const void *param)
{
	switch (event) {
	case MLX4_DEV_EVENT_PORT_UP:
		mlx4r_link_event(dev, *(const int *)param, IB_EVENT_PORT_ACTIVE);
		break;
	case MLX4_DEV_EVENT_PORT_DOWN:
		mlx4r_link_event(dev, *(const int *)param, IB_EVENT_PORT_ERR);
		break;
	case MLX4_DEV_EVENT_PORT_MGMT_CHANGE:
		mlx4r_port_mgmt_event(dev, param);
		break;
	case MLX4_DEV_EVENT_CATASTROPHIC_ERROR:
		mlx4r_flush_all_qps(dev);
		/* Handlers of IB_EVENT_DEVICE_FATAL ignore the port number. */
		mlx4r_dispatch_port_events(dev, 1, BIT(IB_EVENT_DEVICE_FATAL));
		break;
	case MLX4_DEV_EVENT_SLAVE_INIT:
	case MLX4_DEV_EVENT_SLAVE_SHUTDOWN:
		mlx4r_pf_function_event(dev->pf, *(const int *)param);
		break;
	default:
		break;
	}
}

#ifdef HAVE_AUXILIARY_MLX4
static int mlx4r_event_notifier(struct notifier_block *nb, unsigned long event, void *param)
{
	mlx4r_handle_event(container_of(nb, struct mlx4r_dev, event_notifier), event, param);
	return NOTIFY_DONE;
}

int mlx4r_register_event_notifier(struct mlx4r_dev *dev)
{
	dev->event_notifier.notifier_call = mlx4r_event_notifier;
	return mlx4_register_event_notifier(dev->mdev, &dev->event_notifier);
}

void mlx4r_unregister_event_notifier(struct mlx4r_dev *dev)
{
	mlx4_unregister_event_notifier(dev->mdev, &dev->event_notifier);
}

/* After -ENODEV the auxiliary bus offers the device to the next driver, which is mlx4_ib. */
static int mlx4r_probe(struct auxiliary_device *adev, const struct auxiliary_device_id *id)
{
	struct mlx4r_dev *dev = mlx4r_add_device(container_of(adev, struct mlx4_adev, adev)->mdev);

	if (IS_ERR(dev))
		return PTR_ERR(dev);

	auxiliary_set_drvdata(adev, dev);
	return 0;
}

static void mlx4r_remove(struct auxiliary_device *adev)
{
	mlx4r_remove_device(auxiliary_get_drvdata(adev));
}

static const struct auxiliary_device_id mlx4r_ids[] = {
	{ .name = MLX4_ADEV_NAME ".ib" },
	{}
};
MODULE_DEVICE_TABLE(auxiliary, mlx4r_ids);

static struct mlx4_adrv mlx4r_driver = {
	.protocol = MLX4_PROT_IB_IPV6,
	/* When the ports enter or leave a bond, the device is removed and probed again. */
	.flags = MLX4_INTFF_BONDING,
	.adrv.name = "rdma",
	.adrv.id_table = mlx4r_ids,
	.adrv.probe = mlx4r_probe,
	.adrv.remove = mlx4r_remove,
};

int mlx4r_register_driver(void)
{
	return mlx4_register_auxiliary_driver(&mlx4r_driver);
}

void mlx4r_unregister_driver(void)
{
	mlx4_unregister_auxiliary_driver(&mlx4r_driver);
}
#endif

static int __init mlx4r_init(void)
{
	int err = ib_register_client(&mlx4r_trap_client);

	if (err)
		return err;

	mlx4r_debugfs_init();
	err = mlx4r_register_driver();
	if (err) {
		mlx4r_debugfs_exit();
		ib_unregister_client(&mlx4r_trap_client);
	}
	return err;
}
module_init(mlx4r_init);

static void __exit mlx4r_exit(void)
{
	mlx4r_unregister_driver();
	mlx4r_debugfs_exit();
	ib_unregister_client(&mlx4r_trap_client);
}
module_exit(mlx4r_exit);

MODULE_DESCRIPTION("RDMA driver for Mellanox ConnectX-2, -3 and -3 Pro");
MODULE_LICENSE("GPL");
