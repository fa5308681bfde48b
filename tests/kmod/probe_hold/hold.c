// SPDX-License-Identifier: GPL-2.0
/*
 * Holds a driver's probe inside ib_register_device(), so that a scenario can cause
 * an event just then. Its parameters in sysfs:
 *
 *	holding		becomes Y when a probe has arrived; write N to let it go on
 *	port_errors	how often the device has reported that port 2 is down
 *
 * Load it while there is no RDMA device, and after the core's other clients.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <rdma/ib_verbs.h>

#define PORT		2
#define TIMEOUT	(300 * HZ)
#define POLL_MS		20

static bool holding;
module_param(holding, bool, 0644);
static unsigned int port_errors;
module_param(port_errors, uint, 0444);

static void note_event(struct ib_event_handler *handler, struct ib_event *event)
{
	if (event->event == IB_EVENT_PORT_ERR && event->element.port_num == PORT)
		WRITE_ONCE(port_errors, port_errors + 1);
}

static struct ib_client client;

static int device_added(struct ib_device *device)
{
	struct ib_event_handler *handler = kzalloc(sizeof(*handler), GFP_KERNEL);
	unsigned long deadline = jiffies + TIMEOUT;

	if (!handler)
		return -ENOMEM;

	INIT_IB_EVENT_HANDLER(handler, device, note_event);
	ib_register_event_handler(handler);
	ib_set_client_data(device, &client, handler);

	WRITE_ONCE(holding, true);
	while (READ_ONCE(holding) && time_before(jiffies, deadline))
		msleep(POLL_MS);
	return 0;
}

static void device_removed(struct ib_device *device, void *handler)
{
	ib_unregister_event_handler(handler);
	kfree(handler);
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = device_added,
	.remove = device_removed,
};

module_driver(client, ib_register_client, ib_unregister_client);

MODULE_DESCRIPTION("Holds the probe of an RDMA driver half way");
MODULE_LICENSE("GPL");
