// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's half of tests/user/fault_inject, for any driver.
 * In debugfs, under the module's name:
 *
 *	held	what has been taken from mlx4_core and not given back, since the load
 *	do	write the name of a kernel verb to call it; "undo" destroys what it made
 */
#include <linux/module.h>

#include "ledger.h"

static struct dentry *directory;

static int __init ledger_init(void)
{
	int err;

	directory = debugfs_create_dir(KBUILD_MODNAME, NULL);
	err = accounts_open(directory);
	if (err) {
		debugfs_remove(directory);
		return err;
	}
	deeds_offer(directory);
	return 0;
}
module_init(ledger_init);

static void __exit ledger_exit(void)
{
	debugfs_remove(directory);
	accounts_close();
}
module_exit(ledger_exit);

MODULE_DESCRIPTION("Counts what RDMA drivers hold of mlx4_core's");
MODULE_LICENSE("GPL");
