// SPDX-License-Identifier: GPL-2.0
/*
 * Holds the next load of mlx4_ib after the module notifiers have passed it, and before it
 * appears in sysfs. The parameter "holding" becomes Y then; write N to let the load go on.
 */
#include <linux/delay.h>
#include <linux/device.h>
#include <linux/kprobes.h>
#include <linux/module.h>

#define TIMEOUT		(300 * HZ)
#define POLL_MS		20

static bool holding;
module_param(holding, bool, 0644);

/* Runs in place of parse_args(), where it may sleep, and reports no error. */
static char *hold_load(void)
{
	unsigned long deadline = jiffies + TIMEOUT;

	WRITE_ONCE(holding, true);
	while (READ_ONCE(holding) && time_before(jiffies, deadline))
		msleep(POLL_MS);
	return NULL;
}

static int divert_parse_args(struct kprobe *kprobe, struct pt_regs *regs)
{
	if (strcmp((const char *)regs_get_kernel_argument(regs, 0), "mlx4_ib"))
		return 0;

	instruction_pointer_set(regs, (unsigned long)hold_load);
	return 1;
}

/* An optimized kprobe cannot change the instruction pointer, and one with this is not. */
static void stay_unoptimized(struct kprobe *kprobe, struct pt_regs *regs, unsigned long flags)
{
}

static struct kprobe kprobe = {
	.symbol_name = "parse_args",
	.pre_handler = divert_parse_args,
	.post_handler = stay_unoptimized,
};

module_driver(kprobe, register_kprobe, unregister_kprobe);

MODULE_DESCRIPTION("Holds the loading of mlx4_ib half way");
MODULE_LICENSE("GPL");
