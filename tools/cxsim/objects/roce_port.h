/* SPDX-License-Identifier: GPL-2.0 */
/* A RoCE port's GID table, as SET_PORT wrote it. */
#ifndef CXSIM_OBJECTS_ROCE_PORT_H
#define CXSIM_OBJECTS_ROCE_PORT_H

#include "base/util.h"

#define ROCE_GIDS	128

struct roce_gid {
	u8 gid[16];		/* all zero if the slot is empty */
	bool roce_v2;
};

struct roce_port {
	struct roce_gid gids[ROCE_GIDS];
};

#endif
