// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's half of tests/user/fault_inject, for any driver.
 * In debugfs, under the module's name:
 *
 *	held	what has been taken from mlx4_core and not given back, since the load
 *	do	write the name of a kernel verb to call it; "undo" destroys what it made
 */
#include <linux/module.h>

#include "leak_track.h"

static struct dentry *directory;

static int __init leak_track_init(void)
{
	int err;

	directory = debugfs_create_dir(KBUILD_MODNAME, NULL);
	err = probes_register(directory);
	if (err) {
		debugfs_remove(directory);
		return err;
	}
	kernel_verbs_register(directory);
	return 0;
}
module_init(leak_track_init);

static void __exit leak_track_exit(void)
{
	debugfs_remove(directory);
	probes_unregister();
}
module_exit(leak_track_exit);

MODULE_DESCRIPTION("Leak tracker for the resources that RDMA drivers allocate from mlx4_core");
MODULE_LICENSE("GPL");
