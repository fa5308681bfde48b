/* SPDX-License-Identifier: GPL-2.0 */
/* The Ethernet side of a card's port. */
#ifndef CXSIM_OBJECTS_ETH_PORT_H
#define CXSIM_OBJECTS_ETH_PORT_H

#include "ethernet/bridge.h"

#define ETH_PORT_MACS		128
#define ETH_PORT_VLANS		128
#define ETH_PORT_MAX_PAYLOAD	9900
/* Statistics are kept for each priority, and for frames with no tag. */
#define ETH_CLASS_UNTAGGED	8
#define ETH_CLASSES		9

/* The port's settings from SET_PORT and VIRT_PORT_MAP. A reset clears them. */
struct eth_settings {
	u64 macs[ETH_PORT_MACS];
	u32 vlans[ETH_PORT_VLANS];
	/* The longest frame, with its header, its tags and the FCS */
	unsigned int mtu;
	/* Frames sent on this logical port leave by the other physical port. */
	bool remapped;
};

struct eth_traffic {
	u64 frames, bytes, multicast, broadcast;
};

struct eth_statistics {
	struct eth_traffic received[ETH_CLASSES], sent[ETH_CLASSES];
	u32 too_long;
	u32 no_buffer;
	u32 unsent;
};

struct eth_port {
	struct eth_settings set;
	struct eth_statistics statistics;
	struct bridge_port link;
	/* The end point for frames to the port's own MACs */
	struct wire_end inner;
	/* Looped-back and mirrored frames, which bypass the wire and its faults */
	GQueue echoes;
	struct work echo;
};

#endif
