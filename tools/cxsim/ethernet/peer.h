/* SPDX-License-Identifier: GPL-2.0 */
/* A port of the bridge for a machine with some other NIC: QEMU's "-netdev stream". */
#ifndef CXSIM_ETHERNET_PEER_H
#define CXSIM_ETHERNET_PEER_H

#include "ethernet/bridge.h"

/* The most frames queued for a peer that does not read. Further frames are dropped. */
#define PEER_BACKLOG	4096

struct peer;

/* Listens on @path, for one peer at a time. On failure returns NULL and sets errno. */
struct peer *peer_create(struct bridge *bridge, const char *path);
void peer_destroy(struct peer *peer);

#endif
