// SPDX-License-Identifier: GPL-2.0
/* The device goes while a program uses it. The scenario takes it away once $READY exists. */
#include <poll.h>
#include <stdio.h>
#include <sys/mman.h>

#include "manager.h"

#define PROBE		UINT64_C(0x0123456789abcdef)
#define PACE_MS		10
/* The last multicast LID, which a subnet manager gives out last. */
#define GROUP_LID	0xfffe

struct pages {
	uint64_t *doorbell, *blueflame, *clock;
};

static uint64_t *map_page(off_t page, int protection)
{
	return mmap(NULL, dev.page_size, protection, MAP_SHARED, dev.context->cmd_fd,
		    page * dev.page_size);
}

/* The core puts a page of memory in place of each register page. Registers keep nothing. */
static bool is_memory(volatile uint64_t *page)
{
	*page = PROBE;
	return *page == PROBE;
}

static bool is_blank(const volatile uint64_t *page)
{
	for (size_t i = 0; i < dev.page_size / sizeof(*page); i++)
		if (page[i])
			return false;
	return true;
}

static struct pages map_pages(void)
{
	struct pages pages = {
		.doorbell = map_page(DOORBELL_PAGE, PROT_READ | PROT_WRITE),
		.blueflame = map_page(BLUEFLAME_PAGE, PROT_READ | PROT_WRITE),
		.clock = map_page(CLOCK_PAGE, PROT_READ),
	};

	CHECK(pages.doorbell != MAP_FAILED && pages.blueflame != MAP_FAILED);
	CHECK(pages.clock == MAP_FAILED || !is_blank(pages.clock));
	return pages;
}

static void check_revoked(const struct pages *pages)
{
	CHECK(pages->clock == MAP_FAILED || is_blank(pages->clock));
	CHECK(is_memory(pages->doorbell));
	CHECK(is_memory(pages->blueflame));
}

/* One of each kind. The send waits for a receive, so the card is at work on them. */
static struct end *objects_new(void)
{
	struct ibv_cq *cq = cq_with_events(channel_new(), 64, 0);
	struct end *end = pair_connected(SHAPE(.srq = srq_new(1, 1), .recv_cq = cq));

	send_message(end, KIB);
	post(end, request(end, IBV_WR_SEND, 0, KIB));
	keep(MW, ibv_alloc_mw(dev.pd, IBV_MW_TYPE_1));
	keep(AH, ibv_create_ah(dev.pd, &end->attr.ah_attr));
	return end;
}

static void destroy_end(struct end *end)
{
	destroy(end->qp);
	destroy(end->send_cq);
	destroy(end->buffer->mr);
}

static bool fatal_event_comes(void)
{
	struct pollfd watch = { .fd = dev.context->async_fd, .events = POLLIN };
	struct ibv_async_event event;

	if (poll(&watch, 1, PACE_MS) != 1)
		return false;
	CHECK_EQ(ibv_get_async_event(dev.context, &event), 0);
	ibv_ack_async_event(&event);
	return event.event_type == IBV_EVENT_DEVICE_FATAL;
}

static void say_ready(void)
{
	const char *path = getenv("READY");
	FILE *file = path ? fopen(path, "w") : NULL;

	if (!file)
		fail("$READY must name a file that can be made");
	fclose(file);
}

/* The port may go first, so a write may fail, and the next ones be flushed. */
static void work_until_fatal(struct end *end)
{
	struct ibv_wc wc;

	rdma(end, IBV_WR_RDMA_WRITE, 0, KIB);
	post(end, request(end, IBV_WR_RDMA_WRITE, 0, KIB));
	say_ready();
	while (!fatal_event_comes())
		if (ibv_poll_cq(end->send_cq, 1, &wc) == 1)
			post(end, request(end, IBV_WR_RDMA_WRITE, 0, KIB));
}

/* The device file goes before the objects and the mappings, and the device after them. */
static void await_removal(void)
{
	step("waiting for the device to go");
	while (!access(getenv("READY"), F_OK))
		poll(NULL, 0, PACE_MS);
}

/* Needs RDMAV_ALLOW_DISASSOC_DESTROY. The scenario removes $READY when the device has gone. */
LONG_TEST(program_outlives_the_device)
{
	const union ibv_gid group = { .raw = { 0xff, 0x12, [15] = 1 } };
	struct end *member = pair_connected(SHAPE(.type = IBV_QPT_UD));
	struct end *early = objects_new();
	struct pages pages = map_pages();

	objects_new();
	CHECK_EQ(ibv_attach_mcast(member->qp, &group, GROUP_LID), 0);
	step("waiting for DEVICE_FATAL");
	work_until_fatal(pair_connected(SHAPE()));

	step("destroying objects, which a dead card's driver may still have");
	destroy_end(early);
	destroy_end(early->peer);
	destroy(early->srq);
	destroy(early->recv_cq);

	await_removal();
	check_revoked(&pages);
	CHECK(!ibv_alloc_pd(dev.context));
	/* The device file has nothing more to read, and the objects are gone with the driver. */
	tolerate_events();
}
