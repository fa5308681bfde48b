// SPDX-License-Identifier: GPL-2.0
/* A lost number or MTT is a bit in one of mlx4_core's bitmaps, which kmemleak cannot see. */
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/seq_file.h>

#include "ledger.h"

/* These functions sleep, so many calls may be under way. */
#define CALLS_AT_ONCE	64

struct account {
	const char *name;
	const char *taker;
	const char *giver;
	bool giving_can_fail;
	bool taker_gives;
	struct kretprobe takes;
	struct kretprobe gives;
	atomic_t held;
};

static struct account accounts[] = {
	{ "uars", "mlx4_uar_alloc", "mlx4_uar_free" },
	{ "pds", "mlx4_pd_alloc", "mlx4_pd_free" },
	{ "xrcds", "mlx4_xrcd_alloc", "mlx4_xrcd_free" },
	{ "mrs", "mlx4_mr_alloc", "mlx4_mr_free", .giving_can_fail = true },
	{ "mws", "mlx4_mw_alloc", "mlx4_mw_free" },
	/* Regions get their MTTs inside mlx4_core, where the obvious pair may be inlined. */
	{ "mtt_ranges", "mlx4_table_get_range", "mlx4_table_put_range" },
	{ "buffers", "mlx4_buf_alloc", "mlx4_buf_free", .taker_gives = true },
	{ "records", "mlx4_db_alloc", "mlx4_db_free" },
	{ "cqs", "mlx4_cq_alloc", "mlx4_cq_free" },
	{ "srqs", "mlx4_srq_alloc", "mlx4_srq_free" },
	{ "qp_ranges", "mlx4_qp_reserve_range", "mlx4_qp_release_range" },
	{ "qps", "mlx4_qp_alloc", "mlx4_qp_free" },
	{ "macs", "mlx4_register_mac", "mlx4_unregister_mac" },
	{ "vlans", "mlx4_register_vlan", "mlx4_unregister_vlan" },
	{ "counters", "mlx4_counter_alloc", "mlx4_counter_free" },
	{ "eqs", "mlx4_assign_eq", "mlx4_release_eq" },
#ifdef HAVE_AUXILIARY_MLX4
	{ "listeners", "mlx4_register_event_notifier", "mlx4_unregister_event_notifier" },
#endif
};

static bool succeeded(struct pt_regs *registers)
{
	return (int)regs_return_value(registers) >= 0;
}

static int taken(struct kretprobe_instance *call, struct pt_regs *registers)
{
	struct account *account = container_of(get_kretprobe(call), struct account, takes);

	if (succeeded(registers))
		atomic_inc(&account->held);
	return 0;
}

/* A taker that fails half way may clean up with its own giver. */
static bool called_by_taker(struct kretprobe_instance *call, const struct account *account)
{
	char caller[KSYM_SYMBOL_LEN];

	sprint_symbol_no_offset(caller, get_kretprobe_retaddr(call));
	return str_has_prefix(caller, account->taker);
}

static int given(struct kretprobe_instance *call, struct pt_regs *registers)
{
	struct account *account = container_of(get_kretprobe(call), struct account, gives);

	if (account->taker_gives && called_by_taker(call, account))
		return 0;
	if (!account->giving_can_fail || succeeded(registers))
		atomic_dec(&account->held);
	return 0;
}

static int held_show(struct seq_file *out, void *unused)
{
	for (size_t i = 0; i < ARRAY_SIZE(accounts); i++) {
		if (accounts[i].takes.nmissed || accounts[i].gives.nmissed)
			return -EOVERFLOW;
		seq_printf(out, "%s %d\n", accounts[i].name, atomic_read(&accounts[i].held));
	}
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(held);

static struct kretprobe *probes[2 * ARRAY_SIZE(accounts)];

static struct kretprobe *aim(struct kretprobe *probe, const char *function,
			     kretprobe_handler_t handler)
{
	probe->kp.symbol_name = function;
	probe->handler = handler;
	probe->maxactive = CALLS_AT_ONCE;
	return probe;
}

int accounts_open(struct dentry *directory)
{
	struct kretprobe **next = probes;

	for (size_t i = 0; i < ARRAY_SIZE(accounts); i++) {
		*next++ = aim(&accounts[i].takes, accounts[i].taker, taken);
		*next++ = aim(&accounts[i].gives, accounts[i].giver, given);
	}
	debugfs_create_file("held", 0400, directory, NULL, &held_fops);
	return register_kretprobes(probes, ARRAY_SIZE(probes));
}

void accounts_close(void)
{
	unregister_kretprobes(probes, ARRAY_SIZE(probes));
}
