/* SPDX-License-Identifier: GPL-2.0 */
/* RoCE frames: v1, with a GRH, and v2, in UDP over IPv4 or IPv6. */
#ifndef CXSIM_TRANSPORT_ROCE_FRAME_H
#define CXSIM_TRANSPORT_ROCE_FRAME_H

#include "packet/frame.h"
#include "transport/message.h"

/* A parsed frame. @message points into the frame, and into @grh. */
struct roce_frame {
	struct message message;
	/* The GRH as a UD QP receives it: an IPv4 header fills its last 20 bytes. */
	u8 grh[GRH_BYTES];
};

enum roce_verdict {
	ROCE_GOOD,
	ROCE_OTHER_PROTOCOL,
	ROCE_DAMAGED,
};

struct packet *roce_build(const struct message *message);
/* Appends the ICRC to an otherwise complete frame. Returns false if its lengths disagree. */
bool roce_seal(struct packet *frame);
/* @udp_port is that of RoCE v2, or 0 for a card that has only v1. */
enum roce_verdict roce_parse(const struct packet *frame, u16 udp_port, struct roce_frame *parsed);

bool gid_is_ipv4(const u8 *gid);

#endif
