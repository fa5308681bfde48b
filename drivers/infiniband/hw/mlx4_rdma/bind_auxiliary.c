// SPDX-License-Identifier: GPL-2.0
/* Binds to mlx4_core's auxiliary device, which the bus gives to one driver at a time. */
#include <linux/module.h>

#include "compat/bind.h"

#ifdef HAVE_AUXILIARY_MLX4

static int hear(struct notifier_block *notifier, unsigned long event, void *detail)
{
	mlx4r_core_event(container_of(notifier, struct mlx4r_dev, notifier), event, detail);
	return NOTIFY_DONE;
}

int mlx4r_subscribe(struct mlx4r_dev *dev)
{
	dev->notifier.notifier_call = hear;
	return mlx4_register_event_notifier(dev->core, &dev->notifier);
}

void mlx4r_unsubscribe(struct mlx4r_dev *dev)
{
	mlx4_unregister_event_notifier(dev->core, &dev->notifier);
}

static int take_card(struct auxiliary_device *adev, const struct auxiliary_device_id *id)
{
	struct mlx4r_dev *dev = mlx4r_probe(container_of(adev, struct mlx4_adev, adev)->mdev);

	if (IS_ERR(dev))
		return PTR_ERR(dev);

	auxiliary_set_drvdata(adev, dev);
	return 0;
}

static void release_card(struct auxiliary_device *adev)
{
	mlx4r_remove(auxiliary_get_drvdata(adev));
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
	.adrv.probe = take_card,
	.adrv.remove = release_card,
};

int mlx4r_bind(void)
{
	return mlx4_register_auxiliary_driver(&mlx4r_driver);
}

void mlx4r_unbind(void)
{
	mlx4_unregister_auxiliary_driver(&mlx4r_driver);
}

#endif
