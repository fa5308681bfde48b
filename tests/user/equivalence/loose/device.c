// SPDX-License-Identifier: GPL-2.0
/* Loose values for contexts, queries, PDs, XRC domains and address handles. */
#include <fcntl.h>

#include "loose.h"

static void get_context(int unused)
{
	context_close();
	context_open_by(try_lengths);
}

static void query_device(int unused)
{
	struct ib_uverbs_query_device_resp reply;
	struct ib_uverbs_query_device core;

	TRY_LENGTHS(COMMAND(QUERY_DEVICE), PART(core), .reply = PART(reply));
}

static void query_device_extended(int unused)
{
	size_t reply_bytes = sizeof(struct mlx4_uverbs_ex_query_device_resp);
	struct ib_uverbs_ex_query_device_resp reply;
	struct ib_uverbs_ex_query_device core = {};
	struct {
		uint32_t comp_mask, reserved;
	} driver = {};

	LOOSE(driver.comp_mask, draw_wide(1, 32));
	LOOSE(driver.reserved, draw_wide(1, 32));
	/* Each library's version of the reply ends after another member. */
	LOOSE(reply_bytes, 8, 16, 24, 32);
	TRY_LENGTHS(EXTENDED(QUERY_DEVICE), PART(core), PART(driver), PART(reply), reply_bytes);
}

static void query_port(int unused)
{
	struct ib_uverbs_query_port core = { .port_num = draw(1, PORTS) };
	struct ib_uverbs_query_port_resp reply;

	LOOSE(core.port_num, 0, PORTS + 1);
	LOOSE(core.reserved[0], draw_wide(1, 8));
	TRY(COMMAND(QUERY_PORT), PART(core), .reply = PART(reply));
}

static void alloc_pd(int unused)
{
	struct ib_uverbs_dealloc_pd dealloc;
	struct ib_uverbs_alloc_pd_resp reply;
	struct ib_uverbs_alloc_pd core;

	if (TRY_LENGTHS(COMMAND(ALLOC_PD), PART(core), NO_DRIVER_DATA, PART(reply),
			sizeof(struct mlx4_ib_alloc_pd_resp)))
		return;
	dealloc.pd_handle = reply.pd_handle;
	TRY(COMMAND(DEALLOC_PD), PART(dealloc));
}

static void open_xrcd(int unused)
{
	struct ib_uverbs_open_xrcd core = { .fd = NO_FILE, .oflags = O_CREAT };
	struct ib_uverbs_open_xrcd_resp reply;
	struct ib_uverbs_close_xrcd closing;

	LOOSE(core.oflags, 0, ALL_ONES);
	if (TRY_LENGTHS(COMMAND(OPEN_XRCD), PART(core), NO_DRIVER_DATA, PART(reply)))
		return;
	closing.xrcd_handle = reply.xrcd_handle;
	TRY(COMMAND(CLOSE_XRCD), PART(closing));
}

/* The library makes its own address handles, and neither driver takes this command. */
static void create_ah(int unused)
{
	struct ib_uverbs_create_ah core = { .pd_handle = pd_new(), .attr.port_num = 1 };
	struct ib_uverbs_create_ah_resp reply;

	core.attr.is_global = true;
	if (ethernet)
		draw_gids(1, &core.attr.grh.sgid_index, core.attr.grh.dgid);
	LOOSE(core.attr.sl, draw_wide(16, 8));
	LOOSE(core.attr.grh.flow_label, ALL_ONES);
	TRY(COMMAND(CREATE_AH), PART(core), .reply = PART(reply));
}

const struct step device_steps[] = {
	{ "get_context", get_context },
	{ "query_device", query_device },
	{ "query_device_ex", query_device_extended },
	{ "query_port", query_port },
	{ "alloc_pd", alloc_pd },
	{ "open_xrcd", open_xrcd },
	{ "create_ah", create_ah },
	{}
};
