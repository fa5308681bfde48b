/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Traps from a port to its SM. A port repeats its latest trap until the TrapRepress
 * arrives, and sends none while it has no SM LID.
 */
#ifndef CXSIM_FABRIC_TRAP_H
#define CXSIM_FABRIC_TRAP_H

#include "fabric/ca_port.h"

void trap_init(struct port *port);
void trap_repress(struct port *port, const u8 *mad);

void trap_link_changed(struct port *port);
void trap_port_changed(struct port *port, bool description_changed);
/* Each counts the key violation, and sends a trap unless another is pending. */
void trap_bad_m_key(struct port *port, u16 slid, const u8 *mad);
void trap_bad_key(struct port *port, enum bad_key kind, const struct packet *packet);

#endif
