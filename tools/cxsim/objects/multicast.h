/* SPDX-License-Identifier: GPL-2.0 */
/* The MCG table: a hash table of multicast groups, whose chains mlx4_core links. */
#ifndef CXSIM_OBJECTS_MULTICAST_H
#define CXSIM_OBJECTS_MULTICAST_H

#include "objects/command.h"

struct group_member {
	u32 qp;
	bool blocks_loopback;
};

/*
 * Returns a struct group_member for each QP that is attached to an InfiniBand or RoCE
 * MGID, under B0 steering or DMFS. The caller frees the array.
 */
GArray *group_members(struct card_port *port, const u8 *gid);
/* For B0 steering: the QPs attached to @mac, or else the promiscuous QPs. */
GArray *group_members_of_mac(struct card_port *port, u64 mac);

#endif
