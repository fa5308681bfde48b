// SPDX-License-Identifier: GPL-2.0
/*
 * Loose values for CQs and SRQs. A CQ of a loose size lies in the huge pages, where its
 * CQEs cannot land in a send queue of a later case.
 */
#include "qp.h"

#define CQ_ENTRIES	30
#define KNOWN_CQ_FLAGS	2
#define SRQ_SLOTS	128
#define SRQ_TYPE_TM	2

static void destroy_cq(uint32_t cq)
{
	struct ib_uverbs_destroy_cq core = { .cq_handle = cq };
	struct ib_uverbs_destroy_cq_resp reply;

	TRY(COMMAND(DESTROY_CQ), PART(core), .reply = PART(reply));
}

static void create_cq(int unused)
{
	struct mlx4_ib_create_cq driver = { uncleared_huge_pages(), doorbell_record() };
	struct ib_uverbs_create_cq core = { .cqe = draw(1, 200), .comp_channel = NO_FILE };
	struct ib_uverbs_create_cq_resp reply;

	LOOSE(core.cqe, 0, 1, limits.max_cqe, limits.max_cqe + 1, 1U << 31, ALL_ONES);
	LOOSE(core.comp_vector, 1, draw_wide(1024, 32));
	LOOSE(core.reserved, draw_wide(1, 32));
	LOOSE_ADDRESS(driver.buf_addr);
	LOOSE_ADDRESS(driver.db_addr);
	if (!TRY_LENGTHS(COMMAND(CREATE_CQ), PART(core), PART(driver), PART(reply),
			 sizeof(struct mlx4_ib_create_cq_resp)))
		destroy_cq(reply.cq_handle);
}

static void create_cq_extended(int unused)
{
	struct mlx4_ib_create_cq driver = { uncleared_huge_pages(), doorbell_record() };
	struct ib_uverbs_ex_create_cq core = { .cqe = draw(1, 200), .comp_channel = NO_FILE };
	struct ib_uverbs_ex_create_cq_resp reply;

	LOOSE_FLAGS(core.flags, KNOWN_CQ_FLAGS);
	TRY_LENGTHS(EXTENDED(CREATE_CQ), PART(core), PART(driver), PART(reply),
		    sizeof(struct mlx4_ib_create_cq_resp));
}

static void resize_cq(int unused)
{
	struct ib_uverbs_resize_cq core = { .cq_handle = cq_new(CQ_ENTRIES, 0), .cqe = 100 };
	struct mlx4_ib_resize_cq driver = { uncleared_huge_pages() };
	struct ib_uverbs_resize_cq_resp reply;

	LOOSE(core.cqe, 0, 1, CQ_ENTRIES + 1, limits.max_cqe, limits.max_cqe + 1, ALL_ONES);
	LOOSE_ADDRESS(driver.buf_addr);
	if (loose_case("same_size_without_driver_data")) {
		core.cqe = CQ_ENTRIES;
		TRY(COMMAND(RESIZE_CQ), PART(core), .reply = PART(reply));
		return;
	}
	TRY_LENGTHS(COMMAND(RESIZE_CQ), PART(core), PART(driver), PART(reply));
}

static void modify_cq(int unused)
{
	struct ib_uverbs_ex_modify_cq core = {
		.cq_handle = cq_new(CQ_ENTRIES, 0),
		.attr_mask = IBV_CQ_ATTR_MODERATE,
	};

	draw_bytes(&core.attr, sizeof(core.attr));
	LOOSE(core.attr.cq_count, 0, ALL_ONES);
	LOOSE(core.attr.cq_period, 0, ALL_ONES);
	LOOSE_FLAGS(core.attr_mask, 1);
	TRY_LENGTHS(EXTENDED(MODIFY_CQ), PART(core));
}

static void query_and_destroy_srq(uint32_t srq)
{
	struct ib_uverbs_destroy_srq destroy = { .srq_handle = srq };
	struct ib_uverbs_query_srq query = { .srq_handle = srq };
	struct ib_uverbs_destroy_srq_resp destroyed;
	struct ib_uverbs_query_srq_resp reply;

	TRY(COMMAND(QUERY_SRQ), PART(query), .reply = PART(reply));
	TRY(COMMAND(DESTROY_SRQ), PART(destroy), .reply = PART(destroyed));
}

static void create_srq(int unused)
{
	struct mlx4_ib_create_srq driver = { small_pages(PAGE), doorbell_record() };
	struct ib_uverbs_create_srq core = { .pd_handle = pd_new(), .max_sge = 1 };
	struct ib_uverbs_create_srq_resp reply;

	core.max_wr = draw(1, 100);
	LOOSE(core.max_wr, 0, limits.max_srq_wr, limits.max_srq_wr + 1, ALL_ONES);
	LOOSE(core.max_sge, 0, limits.max_srq_sge, limits.max_srq_sge + 1, ALL_ONES);
	LOOSE(core.srq_limit, 1, draw_wide(SRQ_SLOTS, 32));
	LOOSE_ADDRESS(driver.buf_addr);
	LOOSE_ADDRESS(driver.db_addr);
	if (loose_case("huge_pages")) {
		driver.buf_addr = uncleared_huge_pages();
		core.max_wr = limits.max_srq_wr;
	}
	if (!TRY_LENGTHS(COMMAND(CREATE_SRQ), PART(core), PART(driver), PART(reply),
			 sizeof(struct mlx4_ib_create_srq_resp)))
		query_and_destroy_srq(reply.srq_handle);
}

static void create_xrc_srq(int unused)
{
	struct mlx4_ib_create_srq driver = { small_pages(PAGE), doorbell_record() };
	struct ib_uverbs_create_xsrq core = { .srq_type = IBV_SRQT_XRC, .max_sge = 1 };
	struct ib_uverbs_create_srq_resp reply;

	core.pd_handle = pd_new();
	core.cq_handle = cq_new(CQ_ENTRIES, 0);
	core.xrcd_handle = xrcd_new();
	core.max_wr = draw(1, 100);
	/* The comparison learns a domain's number from its target QP. */
	start_xrc_target(core.xrcd_handle);

	LOOSE(core.srq_type, IBV_SRQT_BASIC, SRQ_TYPE_TM, draw_wide(SRQ_TYPE_TM + 1, 32));
	LOOSE(core.max_wr, 0);
	LOOSE(core.max_sge, 0);
	LOOSE(core.max_num_tags, draw_wide(1, 32));
	if (!TRY(COMMAND(CREATE_XSRQ), PART(core), PART(driver), PART(reply),
		 sizeof(struct mlx4_ib_create_srq_resp)))
		query_and_destroy_srq(reply.srq_handle);
}

static void modify_srq(int unused)
{
	struct ib_uverbs_modify_srq core = { srq_new(pd_new(), NO_XRCD, 0), IBV_SRQ_LIMIT };

	core.max_wr = draw_wide(1, 32);
	core.srq_limit = draw(1, 100);
	LOOSE(core.srq_limit, 0, SRQ_SLOTS - 1, SRQ_SLOTS, 0x10001, ALL_ONES);
	LOOSE_FLAGS(core.attr_mask, 2);
	if (loose_case("limit_outside_the_mask")) {
		core.attr_mask = 0;
		core.srq_limit = draw_wide(SRQ_SLOTS, 32);
	}
	TRY_LENGTHS(COMMAND(MODIFY_SRQ), PART(core));
	query_and_destroy_srq(core.srq_handle);
}

const struct step queue_steps[] = {
	{ "create_cq", create_cq },
	{ "create_cq_ex", create_cq_extended },
	{ "resize_cq", resize_cq },
	{ "modify_cq", modify_cq },
	{ "create_srq", create_srq },
	{ "create_xrc_srq", create_xrc_srq },
	{ "modify_srq", modify_srq },
	{}
};
