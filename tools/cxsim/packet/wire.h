/* SPDX-License-Identifier: GPL-2.0 */
/* Packets in flight, and the injected wire faults: loss, duplication and reordering. */
#ifndef CXSIM_PACKET_WIRE_H
#define CXSIM_PACKET_WIRE_H

#include "base/loop.h"
#include "packet/packet.h"

/* Where a packet in flight is going. */
struct wire_end {
	/* Consumes @packet. */
	void (*arrive)(struct wire_end *end, struct packet *packet);
};

struct wire_faults {
	double drop_percent;
	double repeat_percent;
	double reorder_percent;
	u64 drop_next;
};

struct wire_counters {
	u64 packets;
	u64 dropped;
	u64 repeated;
	u64 reordered;
};

extern struct wire_faults wire_faults;
extern struct wire_counters wire_counters;

void wire_seed(u64 seed);
/*
 * Applies the wire faults to @packet, and queues it for @to. Senders set @spared to exempt
 * management traffic.
 */
void wire_send(struct wire_end *to, struct packet *packet, bool spared);
/* Queues @packet with no faults. */
void wire_queue(struct wire_end *to, struct packet *packet);
/* Drops the packets that are on their way to @end. */
void wire_purge(const struct wire_end *end);

#endif
