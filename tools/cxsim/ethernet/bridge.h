/* SPDX-License-Identifier: GPL-2.0 */
/* A learning Ethernet bridge, which forwards VLAN tags unchanged and does not filter on them. */
#ifndef CXSIM_ETHERNET_BRIDGE_H
#define CXSIM_ETHERNET_BRIDGE_H

#include "packet/frame.h"
#include "packet/wire.h"

/* The forwarding database is flushed when it has this many entries. */
#define BRIDGE_FDB_ENTRIES	4096

struct bridge;

/* A bridge port. The attached device embeds it, and sets @deliver. */
struct bridge_port {
	/* The caller keeps @frame. */
	void (*deliver)(struct bridge_port *port, const struct packet *frame);
	struct bridge *bridge;
	struct wire_end entry;
	bool up;
};

struct bridge *bridge_create(void);
/* All of the bridge's ports must have been detached. */
void bridge_destroy(struct bridge *bridge);

/* The port's link starts down. */
void bridge_attach(struct bridge *bridge, struct bridge_port *port);
/* Does nothing to a port that is not attached. */
void bridge_detach(struct bridge_port *port);
void bridge_set_link(struct bridge_port *port, bool up);

/* Consumes @frame, and sends it into the bridge through @port, whose link is up. */
void bridge_send(struct bridge_port *port, struct packet *frame);
/* Consumes @frame: captures it, applies the wire faults, and queues it for @to. */
void bridge_wire_send(struct wire_end *to, struct packet *frame);

#endif
