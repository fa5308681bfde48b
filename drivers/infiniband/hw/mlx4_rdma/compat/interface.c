// SPDX-License-Identifier: GPL-2.0
/*
 * Binds through struct mlx4_interface, as in Linux 6.1. There mlx4_core offers every HCA to
 * every driver, and mlx4_ib takes them all. So the two drivers exclude each other on the whole
 * host: mlx4_rdma takes no HCA while mlx4_ib is loaded, and mlx4_ib cannot be loaded while
 * mlx4_rdma has an HCA.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>

#include "main.h"

#ifndef HAVE_AUXILIARY_MLX4

#ifndef MODULE
#error "on this kernel mlx4_rdma must be a module"
#endif

#define MLX4_IB	"mlx4_ib"

/* Protects the next two variables. Not held while a device is added. */
static DEFINE_MUTEX(claim_mutex);
static unsigned int claimed_hcas;
static bool hca_declined;

static ATOMIC_NOTIFIER_HEAD(event_chain);
/* mlx4_core removes one HCA at a time. */
static struct mlx4_dev *hca_being_removed;

struct hca_event {
	struct mlx4_dev *mdev;
	const void *param;
};

static int mlx4r_event_notifier(struct notifier_block *nb, unsigned long event, void *data)
{
	struct mlx4r_dev *dev = container_of(nb, struct mlx4r_dev, event_notifier);
	const struct hca_event *hca_event = data;

	if (hca_event->mdev == dev->mdev)
		mlx4r_handle_event(dev, event, hca_event->param);
	return NOTIFY_DONE;
}

int mlx4r_register_event_notifier(struct mlx4r_dev *dev)
{
	dev->event_notifier.notifier_call = mlx4r_event_notifier;
	return atomic_notifier_chain_register(&event_chain, &dev->event_notifier);
}

void mlx4r_unregister_event_notifier(struct mlx4r_dev *dev)
{
	atomic_notifier_chain_unregister(&event_chain, &dev->event_notifier);
}

static void mlx4r_first_event(struct mlx4_dev *mdev, void *context, enum mlx4_dev_event event,
			      unsigned long param)
{
	int port = param;
	struct hca_event hca_event = {
		.mdev = mdev,
		.param = event == MLX4_DEV_EVENT_PORT_MGMT_CHANGE ? (void *)param : &port,
	};

	atomic_notifier_call_chain(&event_chain, event, &hca_event);
}

static void mlx4r_last_event(struct mlx4_dev *mdev, void *context, enum mlx4_dev_event event,
			     unsigned long param)
{
	if (mdev == READ_ONCE(hca_being_removed))
		mlx4r_first_event(mdev, context, event, param);
}

static void *mlx4r_listener_add(struct mlx4_dev *mdev)
{
	return mdev;
}

static void mlx4r_first_remove(struct mlx4_dev *mdev, void *context)
{
	WRITE_ONCE(hca_being_removed, mdev);
}

static void mlx4r_last_remove(struct mlx4_dev *mdev, void *context)
{
	WRITE_ONCE(hca_being_removed, NULL);
}

/*
 * An mlx4_interface gets no events during its own add() and remove(), but the device needs
 * them. mlx4_core adds and removes interfaces in the order of their registration, so one
 * listener is registered before the driver's interface, and one after it.
 */
static struct mlx4_interface first_listener = {
	.add = mlx4r_listener_add,
	.remove = mlx4r_first_remove,
	.event = mlx4r_first_event,
};

static struct mlx4_interface last_listener = {
	.add = mlx4r_listener_add,
	.remove = mlx4r_last_remove,
	.event = mlx4r_last_event,
};

/*
 * A module that has passed the notifiers is in the module list, though perhaps not yet in
 * sysfs. Neither find_module() nor the list's head is exported, so walk the list from this
 * module. One of the nodes is the head, which is why no node is dereferenced as a module.
 */
static bool mlx4_ib_is_in_module_list(void)
{
	char name[sizeof(MLX4_IB)];
	enum module_state state;
	struct module *module;

	guard(preempt)();
	list_for_each_entry_rcu(module, &THIS_MODULE->list, list, true)
		if (!copy_from_kernel_nofault(name, module->name, sizeof(name)) &&
		    !memcmp(name, MLX4_IB, sizeof(name)) &&
		    !copy_from_kernel_nofault(&state, &module->state, sizeof(state)) &&
		    state != MODULE_STATE_UNFORMED)
			return true;
	return false;
}

/* If mlx4_ib is built in, only /sys/module has it. */
static bool mlx4_ib_is_loaded(void)
{
	struct kobject *kobj = kset_find_obj(THIS_MODULE->mkobj.kobj.kset, MLX4_IB);

	kobject_put(kobj);
	return kobj || mlx4_ib_is_in_module_list();
}

/* While an HCA is claimed, mlx4r_module_notifier() fails each load of mlx4_ib that reaches it. */
static bool claim_hca(void)
{
	guard(mutex)(&claim_mutex);
	if (!claimed_hcas && mlx4_ib_is_loaded())
		return false;

	claimed_hcas++;
	return true;
}

static void release_hca(bool declined)
{
	guard(mutex)(&claim_mutex);
	claimed_hcas--;
	hca_declined |= declined;
}

static void *mlx4r_add(struct mlx4_dev *mdev)
{
	struct device *pci_dev = &mdev->persist->pdev->dev;
	struct mlx4r_dev *dev;

	if (!claim_hca()) {
		dev_info(pci_dev,
			 KBUILD_MODNAME " leaves this card alone: " MLX4_IB " is loaded\n");
		return NULL;
	}

	dev = mlx4r_add_device(mdev);
	if (IS_ERR(dev)) {
		if (PTR_ERR(dev) != -ENODEV)
			dev_err(pci_dev, KBUILD_MODNAME " failed to start: %pe\n", dev);
		release_hca(true);
		return NULL;
	}
	return dev;
}

static void mlx4r_remove(struct mlx4_dev *mdev, void *dev)
{
	/* When ports enter or leave a bond, mlx4_core keeps the NULL of an add() that failed. */
	if (!dev)
		return;

	mlx4r_remove_device(dev);
	release_hca(false);
}

static struct mlx4_interface mlx4r_interface = {
	.protocol = MLX4_PROT_IB_IPV6,
	/* When the ports enter or leave a bond, the device is removed and added again. */
	.flags = MLX4_INTFF_BONDING,
	.add = mlx4r_add,
	.remove = mlx4r_remove,
};

static int mlx4r_module_notifier(struct notifier_block *nb, unsigned long state, void *data)
{
	const struct module *module = data;

	if (strcmp(module->name, MLX4_IB))
		return NOTIFY_DONE;

	guard(mutex)(&claim_mutex);
	if (state == MODULE_STATE_COMING && claimed_hcas) {
		pr_info("keeping " MLX4_IB " from loading: it would share a card\n");
		return notifier_from_errno(-EBUSY);
	}
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = { .notifier_call = mlx4r_module_notifier };

/* A declined HCA needs mlx4_ib, which a claimed HCA keeps from loading. */
static bool blocks_a_declined_hca(void)
{
	guard(mutex)(&claim_mutex);
	return claimed_hcas && hca_declined;
}

static bool interface_registered;

/* mlx4_register_interface() fails only for an interface that lacks add() or remove(). */
int mlx4r_register_driver(void)
{
	int err = register_module_notifier(&module_notifier);

	if (err)
		return err;

	mlx4_register_interface(&first_listener);
	mlx4_register_interface(&mlx4r_interface);
	mlx4_register_interface(&last_listener);

	/* HCAs are given up only here, before they have users, and not for a later hotplug. */
	interface_registered = !blocks_a_declined_hca();
	if (!interface_registered) {
		pr_info("leaving all cards to " MLX4_IB ", since one of them needs it\n");
		mlx4_unregister_interface(&mlx4r_interface);
	}
	return 0;
}

void mlx4r_unregister_driver(void)
{
	if (interface_registered)
		mlx4_unregister_interface(&mlx4r_interface);
	mlx4_unregister_interface(&last_listener);
	mlx4_unregister_interface(&first_listener);
	unregister_module_notifier(&module_notifier);
}

#endif
