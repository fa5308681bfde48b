/* SPDX-License-Identifier: GPL-2.0 */
/* What RoCE keeps for a port: the GIDs that the driver has given it. */
#ifndef CXSIM_OBJECTS_ROCE_PORT_H
#define CXSIM_OBJECTS_ROCE_PORT_H

#include "base/util.h"

#define ROCE_GIDS	128

struct roce_gid {
	u8 gid[16];		/* all zero if the slot is empty */
	bool roce_v2;		/* RoCE v2 */
};

struct roce_port {
	struct roce_gid gids[ROCE_GIDS];
};

#endif
