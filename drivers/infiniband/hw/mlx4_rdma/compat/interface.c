// SPDX-License-Identifier: GPL-2.0
/*
 * Binds through mlx4_interface, as in Linux 6.1. That offers every card to every
 * driver, and mlx4_ib takes each without asking. So the two exclude each other
 * on the whole machine: this driver takes no card while mlx4_ib is loaded, and
 * mlx4_ib cannot be loaded while this driver has one.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>

#include "compat/bind.h"

#ifndef HAVE_AUXILIARY_MLX4

#define RIVAL	"mlx4_ib"

/* Guards the two that follow. It is not held while a card is probed. */
static DEFINE_MUTEX(claim_mutex);
static unsigned int cards_held;
static bool card_refused;

static ATOMIC_NOTIFIER_HEAD(subscribers);
/* The card that is going. mlx4_core removes one at a time. */
static struct mlx4_dev *going;

struct news {
	struct mlx4_dev *core;
	const void *detail;
};

static int hear(struct notifier_block *notifier, unsigned long event, void *data)
{
	struct mlx4r_dev *dev = container_of(notifier, struct mlx4r_dev, notifier);
	const struct news *news = data;

	if (news->core == dev->core)
		mlx4r_core_event(dev, event, news->detail);
	return NOTIFY_DONE;
}

int mlx4r_subscribe(struct mlx4r_dev *dev)
{
	dev->notifier.notifier_call = hear;
	return atomic_notifier_chain_register(&subscribers, &dev->notifier);
}

void mlx4r_unsubscribe(struct mlx4r_dev *dev)
{
	atomic_notifier_chain_unregister(&subscribers, &dev->notifier);
}

static void broadcast(struct mlx4_dev *core, void *context, enum mlx4_dev_event event,
		      unsigned long param)
{
	int port = param;
	struct news news = {
		.core = core,
		.detail = event == MLX4_DEV_EVENT_PORT_MGMT_CHANGE ? (void *)param : &port,
	};

	atomic_notifier_call_chain(&subscribers, event, &news);
}

static void broadcast_if_going(struct mlx4_dev *core, void *context, enum mlx4_dev_event event,
			       unsigned long param)
{
	if (core == READ_ONCE(going))
		broadcast(core, context, event, param);
}

static void *watch_card(struct mlx4_dev *core)
{
	return core;
}

static void card_is_going(struct mlx4_dev *core, void *context)
{
	WRITE_ONCE(going, core);
}

static void card_has_gone(struct mlx4_dev *core, void *context)
{
	WRITE_ONCE(going, NULL);
}

/*
 * An interface hears nothing during its own add() and remove(), and a device must.
 * mlx4_core adds and removes in the order of registration, so one listener stands
 * before the driver, and one behind it.
 */
static struct mlx4_interface first_listener = {
	.add = watch_card,
	.remove = card_is_going,
	.event = broadcast,
};

static struct mlx4_interface last_listener = {
	.add = watch_card,
	.remove = card_has_gone,
	.event = broadcast_if_going,
};

/*
 * A module that has passed the notifiers is in the module list, though perhaps not yet in
 * sysfs. Neither find_module() nor the list's head is exported, so walk the list from this
 * module. One of the nodes is the head, which is why no node is dereferenced as a module.
 */
static bool rival_is_in_module_list(void)
{
	enum module_state state;
	char name[sizeof(RIVAL)];
	struct module *module;

	guard(preempt)();
	list_for_each_entry_rcu(module, &THIS_MODULE->list, list, true)
		if (!copy_from_kernel_nofault(name, module->name, sizeof(name)) &&
		    !memcmp(name, RIVAL, sizeof(name)) &&
		    !copy_from_kernel_nofault(&state, &module->state, sizeof(state)) &&
		    state != MODULE_STATE_UNFORMED)
			return true;
	return false;
}

/* If mlx4_ib is built in, only /sys/module has it. */
static bool rival_is_loaded(void)
{
	struct kobject *rival = kset_find_obj(THIS_MODULE->mkobj.kobj.kset, RIVAL);

	kobject_put(rival);
	return rival || rival_is_in_module_list();
}

/* While a card is held, the notifier fails each load of mlx4_ib that has yet to pass it. */
static bool claim(void)
{
	guard(mutex)(&claim_mutex);
	if (!cards_held && rival_is_loaded())
		return false;

	cards_held++;
	return true;
}

static void unclaim(bool refused)
{
	guard(mutex)(&claim_mutex);
	cards_held--;
	card_refused |= refused;
}

static void *take_card(struct mlx4_dev *core)
{
	struct device *card = &core->persist->pdev->dev;
	struct mlx4r_dev *dev;

	if (!claim()) {
		dev_info(card, KBUILD_MODNAME " leaves this card alone: " RIVAL " is loaded\n");
		return NULL;
	}

	dev = mlx4r_probe(core);
	if (IS_ERR(dev)) {
		if (PTR_ERR(dev) != -ENODEV)
			dev_err(card, KBUILD_MODNAME " failed to start: %pe\n", dev);
		unclaim(true);
		return NULL;
	}
	return dev;
}

static void release_card(struct mlx4_dev *core, void *dev)
{
	/* Around a bond, mlx4_core keeps the result of an add() that failed. */
	if (!dev)
		return;

	mlx4r_remove(dev);
	unclaim(false);
}

static struct mlx4_interface driver = {
	.protocol = MLX4_PROT_IB_IPV6,
	/* When the ports enter or leave a bond, the device is removed and added again. */
	.flags = MLX4_INTFF_BONDING,
	.add = take_card,
	.remove = release_card,
};

static int module_changed(struct notifier_block *notifier, unsigned long state, void *data)
{
	const struct module *module = data;

	if (strcmp(module->name, RIVAL))
		return NOTIFY_DONE;

	guard(mutex)(&claim_mutex);
	if (state == MODULE_STATE_COMING && cards_held) {
		pr_info("keeping " RIVAL " from loading: it would share a card\n");
		return notifier_from_errno(-EBUSY);
	}
	return NOTIFY_OK;
}

static struct notifier_block module_watch = { .notifier_call = module_changed };

static bool is_in_the_way(void)
{
	guard(mutex)(&claim_mutex);
	return cards_held && card_refused;
}

static bool driver_registered;

/* mlx4_core refuses only an interface that lacks add() or remove(). */
int mlx4r_bind(void)
{
	int err = register_module_notifier(&module_watch);

	if (err)
		return err;

	mlx4_register_interface(&first_listener);
	mlx4_register_interface(&driver);
	mlx4_register_interface(&last_listener);

	/* Only now, before the cards have users. A card that comes later must wait its turn. */
	driver_registered = !is_in_the_way();
	if (!driver_registered) {
		pr_info("leaving all cards to " RIVAL ", since one of them needs it\n");
		mlx4_unregister_interface(&driver);
	}
	return 0;
}

void mlx4r_unbind(void)
{
	if (driver_registered)
		mlx4_unregister_interface(&driver);
	mlx4_unregister_interface(&last_listener);
	mlx4_unregister_interface(&first_listener);
	unregister_module_notifier(&module_watch);
}

#endif
