/* SPDX-License-Identifier: GPL-2.0 */
/* Frames for tests, and a station on a bridge that keeps what it gets. */
#ifndef CXSIM_TESTS_FRAMES_H
#define CXSIM_TESTS_FRAMES_H

#include "ethernet/bridge.h"
#include "tests/unit.h"

#define MAC_A		0x02000000000aULL
#define MAC_B		0x02000000000bULL
#define MAC_C		0x02000000000cULL
#define MAC_GROUP	0x01005e000001ULL

struct flow {
	u64 to, from;
	u16 tag;		/* 0 for none */
	/* IPv4 or IPv6. With none, the frame has an experimental type. */
	const char *source, *destination;
	u8 protocol;
	u16 source_port, destination_port;
	size_t payload;
};

struct tap {
	struct bridge_port port;
	GPtrArray *frames;
};

/* The frame's checksums are zero, and byte N of its payload is N. */
struct packet frame_of(struct flow flow);

/* Attaches the tap, and brings its link up. */
void tap_attach(struct tap *tap, struct bridge *bridge);
void tap_detach(struct tap *tap);
/* Sends a padded copy of the flow's frame, and lets it arrive. */
void tap_send(struct tap *tap, struct flow flow);
/* Returns how many frames have arrived since the last call, and discards them. */
unsigned int tap_take(struct tap *tap);

#endif
