// SPDX-License-Identifier: GPL-2.0
/* Counts calls of mlx4_core's allocators: kmemleak cannot see a leaked QPN or MTT. */
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/seq_file.h>

#include "leak_track.h"

/* These functions sleep, so many calls may be under way. */
#define CALLS_AT_ONCE	64

struct tracked {
	const char *name;
	const char *alloc_name;
	const char *free_name;
	bool free_can_fail;
	bool alloc_may_free;
	struct kretprobe alloc_probe;
	struct kretprobe free_probe;
	atomic_t held;
};

static struct tracked resources[] = {
	{ "uars", "mlx4_uar_alloc", "mlx4_uar_free" },
	{ "pds", "mlx4_pd_alloc", "mlx4_pd_free" },
	{ "xrcds", "mlx4_xrcd_alloc", "mlx4_xrcd_free" },
	{ "mrs", "mlx4_mr_alloc", "mlx4_mr_free", .free_can_fail = true },
	{ "mws", "mlx4_mw_alloc", "mlx4_mw_free" },
	/* Regions get their MTTs inside mlx4_core, where the obvious pair may be inlined. */
	{ "mtt_ranges", "mlx4_table_get_range", "mlx4_table_put_range" },
	{ "buffers", "mlx4_buf_alloc", "mlx4_buf_free", .alloc_may_free = true },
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

static int alloc_returned(struct kretprobe_instance *call, struct pt_regs *registers)
{
	struct tracked *resource = container_of(get_kretprobe(call), struct tracked, alloc_probe);

	if (succeeded(registers))
		atomic_inc(&resource->held);
	return 0;
}

/* An allocator that fails half way may clean up with its own free function. */
static bool called_by_alloc(struct kretprobe_instance *call, const struct tracked *resource)
{
	char caller[KSYM_SYMBOL_LEN];

	sprint_symbol_no_offset(caller, get_kretprobe_retaddr(call));
	return str_has_prefix(caller, resource->alloc_name);
}

static int free_returned(struct kretprobe_instance *call, struct pt_regs *registers)
{
	struct tracked *resource = container_of(get_kretprobe(call), struct tracked, free_probe);

	if (resource->alloc_may_free && called_by_alloc(call, resource))
		return 0;
	if (!resource->free_can_fail || succeeded(registers))
		atomic_dec(&resource->held);
	return 0;
}

static int held_show(struct seq_file *out, void *unused)
{
	for (size_t i = 0; i < ARRAY_SIZE(resources); i++) {
		if (resources[i].alloc_probe.nmissed || resources[i].free_probe.nmissed)
			return -EOVERFLOW;
		seq_printf(out, "%s %d\n", resources[i].name, atomic_read(&resources[i].held));
	}
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(held);

static struct kretprobe *probes[2 * ARRAY_SIZE(resources)];

static struct kretprobe *init_probe(struct kretprobe *probe, const char *function,
				    kretprobe_handler_t handler)
{
	probe->kp.symbol_name = function;
	probe->handler = handler;
	probe->maxactive = CALLS_AT_ONCE;
	return probe;
}

int probes_register(struct dentry *directory)
{
	struct kretprobe **next = probes;

	for (size_t i = 0; i < ARRAY_SIZE(resources); i++) {
		struct tracked *kind = &resources[i];

		*next++ = init_probe(&kind->alloc_probe, kind->alloc_name, alloc_returned);
		*next++ = init_probe(&kind->free_probe, kind->free_name, free_returned);
	}
	debugfs_create_file("held", 0400, directory, NULL, &held_fops);
	return register_kretprobes(probes, ARRAY_SIZE(probes));
}

void probes_unregister(void)
{
	unregister_kretprobes(probes, ARRAY_SIZE(probes));
}
