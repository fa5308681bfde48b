// SPDX-License-Identifier: GPL-2.0
#include "packet/wire.h"

#include "base/random.h"

/* How long a packet that is held for reordering waits for another to overtake it */
#define HOLD_TIME	NSEC_PER_MSEC

struct flight {
	struct wire_end *to;
	struct packet *packet;
};

struct wire_faults wire_faults;
struct wire_counters wire_counters;

static struct prng prng;
static GQueue flights;
static struct flight held;

static void deliver(struct work *work)
{
	/* Packets that are sent in response to these are delivered in the next turn. */
	for (unsigned int due = flights.length; due && flights.length; due--) {
		g_autofree struct flight *flight = g_queue_pop_head(&flights);

		flight->to->arrive(flight->to, flight->packet);
	}
}

static struct work delivery = { .run = deliver };

void wire_queue(struct wire_end *to, struct packet *packet)
{
	struct flight flight = { to, packet };

	g_queue_push_tail(&flights, g_memdup2(&flight, sizeof(flight)));
	work_queue(&delivery);
}

static void release_held(struct timer *timer)
{
	timer_cancel(timer);
	if (held.packet)
		wire_queue(held.to, held.packet);
	held = (struct flight){};
}

static struct timer hold_timer = { .fire = release_held };

void wire_seed(u64 seed)
{
	prng.state = seed;
}

static bool is_lost(void)
{
	if (!wire_faults.drop_next)
		return prng_chance(&prng, wire_faults.drop_percent);

	wire_faults.drop_next--;
	return true;
}

void wire_send(struct wire_end *to, struct packet *packet, bool spared)
{
	wire_counters.packets++;
	if (spared) {
		wire_queue(to, packet);
		return;
	}
	if (is_lost()) {
		wire_counters.dropped++;
		packet_free(packet);
		return;
	}
	if (prng_chance(&prng, wire_faults.repeat_percent)) {
		wire_counters.repeated++;
		wire_queue(to, packet_clone(packet));
	}
	if (!held.packet && prng_chance(&prng, wire_faults.reorder_percent)) {
		wire_counters.reordered++;
		held = (struct flight){ to, packet };
		timer_start(&hold_timer, HOLD_TIME);
		return;
	}
	wire_queue(to, packet);
	release_held(&hold_timer);
}

void wire_purge(const struct wire_end *end)
{
	if (held.to == end)
		release_held(&hold_timer);

	for (unsigned int left = flights.length; left; left--) {
		struct flight *flight = g_queue_pop_head(&flights);

		if (flight->to == end) {
			packet_free(flight->packet);
			g_free(flight);
		} else {
			g_queue_push_tail(&flights, flight);
		}
	}
}
