// SPDX-License-Identifier: GPL-2.0
/* Takes its orders from a file in debugfs. tests/user/bench/kernel.c gives them. */
#include <linux/debugfs.h>
#include <linux/module.h>

#include "bench.h"

#define ORDER_BYTES	32

static char *device_name = "mlx4_0";
module_param_named(device, device_name, charp, 0444);
MODULE_PARM_DESC(device, "the device to measure, whose port 1 must be active");

struct ib_pd *bench_pd;
static struct dentry *directory;
static DEFINE_MUTEX(order_mutex);

static int obey(char *words)
{
	const char *verb = strsep(&words, " ");
	unsigned int batch;

	if (!strcmp(verb, "nothing"))
		return 0;
	if (!strcmp(verb, "unmake"))
		return object_unmake();
	if (!words)
		return -EINVAL;
	if (!strcmp(verb, "make"))
		return object_make(words);
	return kstrtouint(words, 0, &batch) ?: data_round(verb, batch);
}

static ssize_t do_write(struct file *file, const char __user *text, size_t length, loff_t *at)
{
	char words[ORDER_BYTES] = {};
	int err;

	if (length >= sizeof(words))
		return -EINVAL;
	if (copy_from_user(words, text, length))
		return -EFAULT;

	mutex_lock(&order_mutex);
	err = obey(words);
	mutex_unlock(&order_mutex);
	return err ?: length;
}

static const struct file_operations do_fops = { .owner = THIS_MODULE, .write = do_write };

static void stop(void)
{
	debugfs_remove(directory);
	data_stop();
	objects_stop();
	ib_dealloc_pd(bench_pd);
}

static int device_added(struct ib_device *device)
{
	int err;

	if (strcmp(dev_name(&device->dev), device_name))
		return -EOPNOTSUPP;

	bench_pd = ib_alloc_pd(device, 0);
	if (IS_ERR(bench_pd))
		return PTR_ERR(bench_pd);

	directory = debugfs_create_dir(KBUILD_MODNAME, NULL);
	err = objects_start() ?: data_start(directory);
	if (err) {
		pr_err(KBUILD_MODNAME ": cannot set up on %s: %d\n", device_name, err);
		stop();
		return err;
	}
	debugfs_create_file("do", 0200, directory, NULL, &do_fops);
	return 0;
}

static void device_removed(struct ib_device *device, void *unused)
{
	stop();
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = device_added,
	.remove = device_removed,
};
module_driver(client, ib_register_client, ib_unregister_client);

MODULE_DESCRIPTION("Benchmark of the kernel's RDMA verbs");
MODULE_LICENSE("GPL");
