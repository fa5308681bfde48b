// SPDX-License-Identifier: GPL-2.0
/*
 * When a command that takes something from the card fails, mlx4_core resets the card.
 * The device goes, so each of these is a step of its own in the scenario.
 */
#include <poll.h>

#include "snapshot.h"
#include "sweep.h"

#define GONE_MS		(300 * 1000)

static void await_fatal_event(void)
{
	struct pollfd watch = { .fd = dev.context->async_fd, .events = POLLIN };
	struct ibv_async_event event;

	do {
		CHECK_EQ(poll(&watch, 1, GONE_MS), 1);
		CHECK_EQ(ibv_get_async_event(dev.context, &event), 0);
		ibv_ack_async_event(&event);
	} while (event.event_type != IBV_EVENT_DEVICE_FATAL);
	tolerate_events();
}

/* Memory that is released twice, or never, shows in the count. */
static void expect_reset(void)
{
	CHECK(command_has_failed());
	await_fatal_event();
	alarm(GONE_MS / 1000);
	while (pinned_kib() > 0)
		usleep(100 * 1000);
	CHECK_EQ(pinned_kib(), 0);
}

TEST(reset_when_rereg_cannot_take_the_region)
{
	struct buffer *buffer = buffer_new(dev.pd, KIB, ALL_RIGHTS);

	/* mlx4_core calls a closing command a success once the card is reset. */
	fail_command(1, "HW2SW_MPT");
	ibv_rereg_mr(buffer->mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, 0);
	expect_reset();
}

TEST(reset_when_rereg_cannot_give_the_region_back)
{
	struct buffer *buffer = buffer_new(dev.pd, KIB, ALL_RIGHTS);
	void *memory = pages_new(MIB);

	fail_command(1, "SYNC_TPT");
	CHECK(ibv_rereg_mr(buffer->mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, memory, MIB, 0));
	expect_reset();
}

TEST(reset_when_a_qp_will_not_reset)
{
	struct end *end = pair_connected(SHAPE());

	fail_command(1, "2RST_QP");
	move_to(end, IBV_QPS_RESET);
	expect_reset();
}

TEST(reset_when_the_card_keeps_a_cq)
{
	struct ibv_cq *cq = cq_new(1);

	fail_command(1, "HW2SW_CQ");
	destroy(cq);
	expect_reset();
}

TEST(reset_when_the_card_keeps_its_memory)
{
	struct end *end;

	leave_mapped_qp_numbers(COMMAND);
	end = end_new(SHAPE());
	fail_command(1, "UNMAP_ICM");
	destroy(end->qp);
	unmap_new_qp_numbers();
	expect_reset();
}
