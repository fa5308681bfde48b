// SPDX-License-Identifier: GPL-2.0
/* The context, queries, domains, regions and windows. The library makes address handles alone. */
#include <fcntl.h>

#include "command.h"

#define REGION_BYTES	(64 * KIB)
#define REREG_FLAGS	(IBV_REREG_MR_CHANGE_TRANSLATION | IBV_REREG_MR_CHANGE_PD | \
			 IBV_REREG_MR_CHANGE_ACCESS)

static bool draft_context(struct command *command)
{
	core_part(command, sizeof(struct ib_uverbs_get_context),
		  sizeof(struct ib_uverbs_get_context_resp));
	driver_part(command, 0, sizeof(struct mlx4_ib_alloc_ucontext_resp));
	return true;
}

static void note_context(const struct command *command)
{
	const struct ib_uverbs_get_context_resp *reply = (const void *)command->reply;

	CHECK_EQ(close(reply->async_fd), 0);
}

const struct verb context_verb = {
	"get_context", LEGACY(GET_CONTEXT), .draft = draft_context, .note = note_context,
};

static bool draft_query_device(struct command *command)
{
	core_part(command, sizeof(struct ib_uverbs_query_device),
		  sizeof(struct ib_uverbs_query_device_resp));
	return true;
}

static bool draft_query_device_ex(struct command *command)
{
	core_part(command, sizeof(struct ib_uverbs_ex_query_device),
		  sizeof(struct ib_uverbs_ex_query_device_resp));
	driver_part(command, sizeof(uint64_t), sizeof(struct mlx4_uverbs_ex_query_device_resp));
	return true;
}

/* This request may also be missing altogether. */
static void review_query_device_ex(struct command *command)
{
	if (!command->driver.len)
		command->driver_needs = 0;
}

static bool draft_query_port(struct command *command)
{
	struct ib_uverbs_query_port *core;

	core = core_part(command, sizeof(*core), sizeof(struct ib_uverbs_query_port_resp));
	core->port_num = any_port();
	return true;
}

static bool draft_alloc_pd(struct command *command)
{
	core_part(command, sizeof(struct ib_uverbs_alloc_pd),
		  sizeof(struct ib_uverbs_alloc_pd_resp));
	driver_part(command, 0, sizeof(struct mlx4_ib_alloc_pd_resp));
	return true;
}

static bool draft_open_xrcd(struct command *command)
{
	struct ib_uverbs_open_xrcd *core;

	core = core_part(command, sizeof(*core), sizeof(struct ib_uverbs_open_xrcd_resp));
	core->fd = -1;
	core->oflags = O_CREAT;
	return true;
}

static uint32_t any_access(void)
{
	return ANY_OF(0, IBV_ACCESS_REMOTE_READ, IBV_ACCESS_LOCAL_WRITE, ALL_RIGHTS,
		      ALL_RIGHTS | IBV_ACCESS_MW_BIND);
}

static void any_range(__u64 *start, __u64 *length, __u64 *iova)
{
	bool read_only = one_in(6);

	*start = (read_only ? read_only_address() : ring_address()) + random_below(dev.page_size);
	*length = 1 + random_below(read_only ? dev.page_size : REGION_BYTES);
	*iova = *start % dev.page_size + ANY_OF(0, -dev.page_size, random_word() * dev.page_size,
						 *start / dev.page_size * dev.page_size);
}

static bool draft_reg_mr(struct command *command)
{
	struct ib_uverbs_reg_mr *core;

	core = core_part(command, sizeof(*core), sizeof(struct ib_uverbs_reg_mr_resp));
	any_range(&core->start, &core->length, &core->hca_va);
	core->access_flags = any_access();
	return choose(PD, &core->pd_handle);
}

static bool draft_rereg_mr(struct command *command)
{
	struct ib_uverbs_rereg_mr *core;

	core = core_part(command, sizeof(*core), sizeof(struct ib_uverbs_rereg_mr_resp));
	any_range(&core->start, &core->length, &core->hca_va);
	core->access_flags = any_access();
	core->flags = 1 + random_below(REREG_FLAGS);
	return choose(MR, &core->mr_handle) && choose(PD, &core->pd_handle);
}

static bool draft_alloc_mw(struct command *command)
{
	struct ib_uverbs_alloc_mw *core;

	core = core_part(command, sizeof(*core), sizeof(struct ib_uverbs_alloc_mw_resp));
	core->mw_type = ANY_OF(IBV_MW_TYPE_1, IBV_MW_TYPE_2);
	return choose(PD, &core->pd_handle);
}

/* These objects' replies begin with their handle, which is all that destroys them. */
static void note_new(const struct command *command)
{
	object_add(command->verb->kind, new_handle(command, 0));
}

static bool draft_end(struct command *command)
{
	return choose(command->verb->kind, core_part(command, sizeof(uint32_t), 0));
}

static void note_end(const struct command *command)
{
	object_remove(command->verb->kind, *(const uint32_t *)command->core.bytes);
}

const struct verb basic_verbs[] = {
	{ "query_device", LEGACY(QUERY_DEVICE), 1, .draft = draft_query_device },
	{ "query_device_ex", EXTENDED(QUERY_DEVICE), 2, .draft = draft_query_device_ex,
	  .review = review_query_device_ex },
	{ "query_port", LEGACY(QUERY_PORT), 1, .draft = draft_query_port },
	{ "alloc_pd", LEGACY(ALLOC_PD), 3, .draft = draft_alloc_pd, .note = note_new, .kind = PD },
	{ "dealloc_pd", LEGACY(DEALLOC_PD), 3, .draft = draft_end, .note = note_end, .kind = PD },
	{ "open_xrcd", LEGACY(OPEN_XRCD), 2, .draft = draft_open_xrcd, .note = note_new,
	  .kind = XRCD },
	{ "close_xrcd", LEGACY(CLOSE_XRCD), 2, .draft = draft_end, .note = note_end, .kind = XRCD },
	{ "reg_mr", LEGACY(REG_MR), 4, .draft = draft_reg_mr, .note = note_new, .kind = MR },
	{ "rereg_mr", LEGACY(REREG_MR), 4, .draft = draft_rereg_mr },
	{ "dereg_mr", LEGACY(DEREG_MR), 1, .draft = draft_end, .note = note_end, .kind = MR },
	{ "alloc_mw", LEGACY(ALLOC_MW), 2, .draft = draft_alloc_mw, .note = note_new, .kind = MW },
	{ "dealloc_mw", LEGACY(DEALLOC_MW), 1, .draft = draft_end, .note = note_end, .kind = MW },
	{ }
};
