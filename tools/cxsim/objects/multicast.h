/* SPDX-License-Identifier: GPL-2.0 */
/* Multicast groups: a hash table whose chains the driver links itself. */
#ifndef CXSIM_OBJECTS_MULTICAST_H
#define CXSIM_OBJECTS_MULTICAST_H

#include "objects/command.h"

struct group_member {
	u32 qp;
	bool blocks_loopback;
};

/*
 * The struct group_member of each QP that is attached to an InfiniBand or RoCE
 * group, under either kind of steering. The caller frees the array.
 */
GArray *group_members(struct card_port *port, const u8 *gid);
/* Without managed steering: those attached to @mac, or else the promiscuous ones. */
GArray *group_members_of_mac(struct card_port *port, u64 mac);

#endif
