// SPDX-License-Identifier: GPL-2.0
/* Loose values for MRs and MWs. */
#include "loose.h"

#define REGION_PAGES		8
#define KNOWN_ACCESS_BITS	10
#define REREG_FLAGS		3
#define REREG_ALL		(IBV_REREG_MR_CHANGE_TRANSLATION | IBV_REREG_MR_CHANGE_PD | \
				 IBV_REREG_MR_CHANGE_ACCESS)

enum { WRITABLE_MR, READABLE_MR, READ_ONLY_MEMORY };

struct region {
	uint64_t start, length, iova;
	uint32_t access;
};

/*
 * With three scattered pages or more, mlx4_ib chooses 4 KiB pages. Only then is any IOVA
 * safe: for larger pages it may map the wrong bytes.
 */
static struct region valid_region(void)
{
	uint64_t start = small_pages(REGION_PAGES * PAGE) + draw(1, PAGE - 1);

	return (struct region){ start, draw(3 * PAGE, 6 * PAGE), start, IBV_ACCESS_LOCAL_WRITE };
}

static struct region loose_region(void)
{
	struct region region = valid_region();
	uint64_t offset = region.start % PAGE;

	LOOSE(region.length, 0, 1, PAGE - offset, draw_wide(1ULL << 32, 63), ALL_ONES);
	LOOSE(region.iova, offset, -PAGE + offset, draw_wide(1, 52) * PAGE + offset, offset - 1);
	LOOSE_FLAGS(region.access, KNOWN_ACCESS_BITS);
	LOOSE(region.access, IBV_ACCESS_REMOTE_WRITE, IBV_ACCESS_OPTIONAL_FIRST << draw(0, 9));
	if (loose_case("empty_at_page_start"))
		region = (struct region){ region.start - offset, 0, region.start - offset };
	if (loose_case("null"))
		region = (struct region){ 0, PAGE };
	if (loose_case("null_and_empty"))
		region = (struct region){};
	if (loose_case("read_only"))
		region = (struct region){ read_only_pages(), 3 * PAGE, 0, IBV_ACCESS_REMOTE_READ };
	if (loose_case("read_only_for_writing"))
		region = (struct region){ read_only_pages(), 3 * PAGE, 0, IBV_ACCESS_LOCAL_WRITE };
	if (loose_case("read_only_for_windows"))
		region = (struct region){ read_only_pages(), 3 * PAGE, 0, IBV_ACCESS_MW_BIND };
	if (loose_case("empty_in_huge_page")) {
		region.start = uncleared_huge_pages() + draw(0, 511) * PAGE + offset;
		region.iova = region.start;
		region.length = 0;
	}
	return region;
}

static void reg_mr(int unused)
{
	struct region region = loose_region();
	struct ib_uverbs_reg_mr core = {
		.start = region.start,
		.length = region.length,
		.hca_va = region.iova,
		.pd_handle = pd_new(),
		.access_flags = region.access,
	};
	struct ib_uverbs_reg_mr_resp reply;
	struct ib_uverbs_dereg_mr dereg;

	if (TRY_LENGTHS(COMMAND(REG_MR), PART(core), NO_DRIVER_DATA, PART(reply)))
		return;
	dereg.mr_handle = reply.mr_handle;
	TRY(COMMAND(DEREG_MR), PART(dereg));
}

/* The members that @flags does not cover are left uninitialised. */
static void request_rereg(struct ib_uverbs_rereg_mr *core, struct region old, struct region new,
			  int flags)
{
	draw_bytes(core, sizeof(*core));
	core->mr_handle = mr_new(pd_new(), old.start, old.length, old.iova, old.access);
	core->flags = flags;
	if (flags & IBV_REREG_MR_CHANGE_TRANSLATION) {
		core->start = new.start;
		core->length = new.length;
		core->hca_va = new.iova;
	}
	if (flags & IBV_REREG_MR_CHANGE_PD)
		core->pd_handle = pd_new();
	if (flags & IBV_REREG_MR_CHANGE_ACCESS)
		core->access_flags = new.access;
}

static void rereg_mr(int unused)
{
	struct region old = valid_region(), new = loose_region();
	struct ib_uverbs_rereg_mr_resp reply;
	struct ib_uverbs_rereg_mr core;

	request_rereg(&core, old, new, REREG_ALL);
	TRY_LENGTHS(COMMAND(REREG_MR), PART(core), .reply = PART(reply));
}

static void rereg_mr_in_part(int old_kind)
{
	struct region old = valid_region(), new = valid_region();
	struct ib_uverbs_rereg_mr_resp reply;
	struct ib_uverbs_rereg_mr core;
	uint32_t flags = REREG_ALL;

	if (old_kind == READABLE_MR)
		old.access = IBV_ACCESS_REMOTE_READ;
	if (old_kind == READ_ONLY_MEMORY)
		old = (struct region){ read_only_pages(), 3 * PAGE, 0, IBV_ACCESS_REMOTE_READ };
	LOOSE(flags, 0, 1, 2, 3, 4, 5, 6, 1U << draw(REREG_FLAGS, 31));
	request_rereg(&core, old, new, flags);
	TRY(COMMAND(REREG_MR), PART(core), .reply = PART(reply));
}

static void alloc_mw(int unused)
{
	struct ib_uverbs_alloc_mw core = { .pd_handle = pd_new(), .mw_type = IBV_MW_TYPE_1 };
	struct ib_uverbs_dealloc_mw dealloc = {};
	struct ib_uverbs_alloc_mw_resp reply;

	LOOSE(core.mw_type, 0, IBV_MW_TYPE_2, draw_wide(IBV_MW_TYPE_2 + 1, 8));
	LOOSE(core.reserved[0], draw_wide(1, 8));
	if (TRY_LENGTHS(COMMAND(ALLOC_MW), PART(core), NO_DRIVER_DATA, PART(reply)))
		return;
	dealloc.mw_handle = reply.mw_handle;
	TRY(COMMAND(DEALLOC_MW), PART(dealloc));
}

const struct step memory_steps[] = {
	{ "reg_mr", reg_mr },
	{ "rereg_mr", rereg_mr },
	{ "rereg_writable_mr", rereg_mr_in_part, WRITABLE_MR },
	{ "rereg_readable_mr", rereg_mr_in_part, READABLE_MR },
	{ "rereg_read_only_memory", rereg_mr_in_part, READ_ONLY_MEMORY },
	{ "alloc_mw", alloc_mw },
	{}
};
