/* SPDX-License-Identifier: GPL-2.0 */
/* A DMFS (managed flow steering) rule: a header, then patterns that must all match. */
#ifndef CXSIM_ETHERNET_RULE_H
#define CXSIM_ETHERNET_RULE_H

#include "packet/frame.h"

enum rule_type {
	RULE_REGULAR		= 0,
	RULE_DEFAULT		= 1,
	RULE_MULTICAST_DEFAULT	= 3,
	/* Sniffer rules get a copy, and do not consume the frame. */
	RULE_MIRROR_RECEIVED	= 4,
	RULE_MIRROR_SENT	= 5,
	RULE_COPY_UNICAST	= 6,
	RULE_COPY_MULTICAST	= 7,
};

struct rule {
	u64 id;
	enum rule_type type;
	u16 priority;		/* the lowest wins */
	u8 port;
	u32 qp;
	bool allows_loopback;
	size_t pattern_bytes;
	u8 patterns[];
};

/* Returns a rule to g_free(), or NULL, and then *@fault says what is wrong. */
struct rule *rule_decode(const u8 *bytes, size_t length, const char **fault);
/* Whether two rules have the same type, priority, port and patterns. */
bool rules_alike(const struct rule *a, const struct rule *b);
bool rule_matches_frame(const struct rule *rule, const struct packet *frame);
/* Matches the MGID of an InfiniBand or RoCE multicast packet. */
bool rule_matches_group(const struct rule *rule, const u8 *gid);

#endif
