// SPDX-License-Identifier: GPL-2.0
/* Waiting for asynchronous events and completion events. */
#include <poll.h>

#include "fixture.h"

#define MAX_PENDING	64
#define WAIT_MS		(WAIT_SECONDS * 1000)

static struct ibv_async_event pending[MAX_PENDING];
static int nr_pending;
static bool tolerant;

static bool readable(int fd, int timeout_ms)
{
	struct pollfd watch = { .fd = fd, .events = POLLIN };
	int ready = poll(&watch, 1, timeout_ms);

	CHECK(ready >= 0);
	return ready;
}

/* A subnet manager may cause these at any time. */
static bool comes_from_the_fabric(enum ibv_event_type type)
{
	switch (type) {
	case IBV_EVENT_PORT_ACTIVE:
	case IBV_EVENT_PORT_ERR:
	case IBV_EVENT_LID_CHANGE:
	case IBV_EVENT_PKEY_CHANGE:
	case IBV_EVENT_SM_CHANGE:
	case IBV_EVENT_CLIENT_REREGISTER:
	case IBV_EVENT_GID_CHANGE:
		return true;
	default:
		return false;
	}
}

static bool collect_event(int timeout_ms)
{
	struct ibv_async_event event;

	if (!readable(dev.context->async_fd, timeout_ms))
		return false;
	CHECK_EQ(ibv_get_async_event(dev.context, &event), 0);
	ibv_ack_async_event(&event);
	if (!comes_from_the_fabric(event.event_type)) {
		CHECK(nr_pending < MAX_PENDING);
		pending[nr_pending++] = event;
	}
	return true;
}

static bool take_pending(enum ibv_event_type type, const void *object)
{
	for (int i = 0; i < nr_pending; i++) {
		/* The CQ, QP and SRQ pointers share a union. */
		if (pending[i].event_type == type && pending[i].element.qp == object) {
			pending[i] = pending[--nr_pending];
			return true;
		}
	}
	return false;
}

void expect_event(enum ibv_event_type type, const void *object)
{
	while (!take_pending(type, object))
		if (!collect_event(WAIT_MS))
			fail("no event '%s' for the object; instead: %s", ibv_event_type_str(type),
			     nr_pending ? ibv_event_type_str(pending->event_type) : "none");
}

void expect_no_event(void)
{
	while (collect_event(0))
		continue;
	if (nr_pending)
		fail("unexpected event '%s'", ibv_event_type_str(pending->event_type));
}

void tolerate_events(void)
{
	tolerant = true;
}

void events_close(void)
{
	if (!tolerant)
		expect_no_event();
}

struct ibv_comp_channel *channel_new(void)
{
	return keep(CHANNEL, ibv_create_comp_channel(dev.context));
}

struct ibv_cq *cq_with_events(struct ibv_comp_channel *channel, int entries, int vector)
{
	return keep(CQ, ibv_create_cq(dev.context, entries, NULL, channel, vector));
}

void expect_cq_event(struct ibv_cq *cq)
{
	struct ibv_cq *notified;
	void *context;

	if (!readable(cq->channel->fd, WAIT_MS))
		fail("no completion event");
	CHECK_EQ(ibv_get_cq_event(cq->channel, &notified, &context), 0);
	ibv_ack_cq_events(notified, 1);
	CHECK(notified == cq);
}

void expect_no_cq_event(struct ibv_comp_channel *channel)
{
	settle();
	if (readable(channel->fd, 0))
		fail("unexpected completion event");
}
