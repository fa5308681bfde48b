/* SPDX-License-Identifier: GPL-2.0 */
/* Receive-side scaling: a QP that has no queues, and spreads frames over others. */
#ifndef CXSIM_ETHERNET_RSS_H
#define CXSIM_ETHERNET_RSS_H

#include "packet/frame.h"

#define RSS_KEY_BYTES	40
#define RSS_LOG_MAX_QPS	7

/* The kinds of packet whose addresses, or addresses and ports, are hashed */
enum rss_kind {
	RSS_UDP_IPV6	= BIT(0),
	RSS_UDP_IPV4	= BIT(1),
	RSS_TCP_IPV6	= BIT(2),
	RSS_IPV6	= BIT(3),
	RSS_TCP_IPV4	= BIT(4),
	RSS_IPV4	= BIT(5),
};

struct rss {
	u32 first_qp;
	u32 first_udp_qp;
	u32 default_qp;
	unsigned int log_qps;
	unsigned int kinds;
	bool toeplitz;
	u8 key[RSS_KEY_BYTES];
};

/* Reads a QP's context. Returns what is wrong with it, or NULL. */
const char *rss_decode(const u8 *context, struct rss *rss);
/* The number of the QP that gets @frame. *@hash is 0 if it goes to the default one. */
u32 rss_choose(const struct rss *rss, const struct packet *frame, u32 *hash);

#endif
