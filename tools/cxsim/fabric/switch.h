/* SPDX-License-Identifier: GPL-2.0 */
/* A 36-port InfiniBand switch, managed by whichever SM finds it. */
#ifndef CXSIM_FABRIC_SWITCH_H
#define CXSIM_FABRIC_SWITCH_H

#include "fabric/ca_port.h"

#define SWITCH_PORTS		NODE_MAX_PORTS
#define SWITCH_UNICAST_LIDS	LID_MULTICAST_FIRST
#define SWITCH_MULTICAST_LIDS	1024
#define SWITCH_NO_ROUTE		0xff

struct ib_switch {
	struct node node;
	/* Port 0 is the management port, which has the SMA and the PMA. */
	struct port ports[SWITCH_PORTS + 1];
	u8 unicast[SWITCH_UNICAST_LIDS];
	/* A bit for each port */
	u64 multicast[SWITCH_MULTICAST_LIDS];
	/* Indexed by input port, then output port */
	u8 sl_to_vl[SWITCH_PORTS + 1][SWITCH_PORTS + 1][PORT_SERVICE_LEVELS];
	u16 unicast_top;
	bool port_state_changed;
	/* The rest of SwitchInfo, in its wire layout */
	u8 settings[SMP_DATA_BYTES];
};

struct ib_switch *switch_create(void);
void switch_destroy(struct ib_switch *sw);
/* Cables @port to the switch's port @number, from 1 to SWITCH_PORTS. */
void switch_attach(struct ib_switch *sw, unsigned int number, struct ca_port *port);

/* The interface between the switch and its agents. Each function consumes @packet. */
void switch_agent_receive(struct ib_switch *sw, struct port *entry, struct packet *packet);
void switch_route(struct ib_switch *sw, struct port *entry, struct packet *packet);
void switch_transmit(struct ib_switch *sw, struct port *entry, struct port *exit,
		     struct packet *packet);
void switch_agent_send_trap(struct port *port, const u8 *mad);

static inline struct ib_switch *switch_of(const struct port *port)
{
	return container_of(port->node, struct ib_switch, node);
}

#endif
