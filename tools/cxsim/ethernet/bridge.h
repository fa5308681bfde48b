/* SPDX-License-Identifier: GPL-2.0 */
/* A learning Ethernet bridge. It passes VLAN tags on, and takes no notice of them. */
#ifndef CXSIM_ETHERNET_BRIDGE_H
#define CXSIM_ETHERNET_BRIDGE_H

#include "packet/frame.h"
#include "packet/wire.h"

/* With this many addresses known, the bridge forgets them all. */
#define BRIDGE_FDB_ENTRIES	4096

struct bridge;

/* A socket of the bridge. Whatever is plugged into it embeds it, and sets @deliver. */
struct bridge_port {
	/* @frame is lent. */
	void (*deliver)(struct bridge_port *port, const struct packet *frame);
	struct bridge *bridge;
	struct wire_end entry;
	bool up;
};

struct bridge *bridge_create(void);
/* Its ports must have been detached. */
void bridge_destroy(struct bridge *bridge);

/* The port's link starts down. */
void bridge_attach(struct bridge *bridge, struct bridge_port *port);
/* Does nothing to a port that is not attached. */
void bridge_detach(struct bridge_port *port);
void bridge_set_link(struct bridge_port *port, bool up);

/* Takes over @frame, and sends it into the bridge through @port, whose link is up. */
void bridge_send(struct bridge_port *port, struct packet *frame);
/* Takes over @frame, captures it, exposes it to the wire's faults and queues it for @to. */
void bridge_wire_send(struct wire_end *to, struct packet *frame);

#endif
