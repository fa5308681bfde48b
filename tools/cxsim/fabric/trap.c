// SPDX-License-Identifier: GPL-2.0
#include "fabric/trap.h"

#include "fabric/mad.h"

#define UD_SEND_WITH_IMMEDIATE	0x65
#define TRAP_SENDS		4
#define TRAP_INTERVAL		NSEC_PER_SEC

#define BAD_M_KEY_KEY_OFFSET	24
#define BAD_KEY_SGID_OFFSET	28
#define BAD_KEY_DGID_OFFSET	44

enum trap_number {
	TRAP_LINK_CHANGED = 128,
	TRAP_PORT_CHANGED = 144,
	TRAP_BAD_M_KEY = 256,
	TRAP_BAD_PKEY,
	TRAP_BAD_QKEY,
};

enum notice_type { NOTICE_URGENT = 1, NOTICE_SECURITY = 2, NOTICE_INFORMATION = 4 };

enum {
	NOTICE_GENERIC		= FLAG(0, 31),
	NOTICE_TYPE		= FIELD(0, 30, 24),
	NOTICE_PRODUCER		= FIELD(0, 23, 0),
	NOTICE_NUMBER		= FIELD(4, 31, 16),
	NOTICE_ISSUER		= FIELD(4, 15, 0),

	LINK_CHANGED_LID	= FIELD(8, 15, 0),

	PORT_CHANGED_PORT_LID	= FIELD(12, 31, 16),
	PORT_CHANGED_OTHERWISE	= FLAG(12, 0),
	PORT_CHANGED_MASK	= FIELD(16, 31, 0),
	PORT_CHANGED_DESCRIPTION = FLAG(20, 16),

	BAD_M_KEY_SLID		= FIELD(12, 31, 16),
	BAD_M_KEY_METHOD	= FIELD(16, 31, 24),
	BAD_M_KEY_ATTRIBUTE	= FIELD(16, 15, 0),
	BAD_M_KEY_MODIFIER	= FIELD(20, 31, 0),

	BAD_KEY_SLID		= FIELD(12, 31, 16),
	BAD_KEY_DLID		= FIELD(12, 15, 0),
	BAD_KEY_KEY		= FIELD(16, 31, 0),
	BAD_KEY_SL		= FIELD(20, 31, 28),
	BAD_KEY_SOURCE_QP	= FIELD(20, 23, 0),
	BAD_KEY_DEST_QP		= FIELD(24, 23, 0),
};

static void send_pending(struct timer *timer)
{
	struct port *port = container_of(timer, struct port, trap.timer);

	if (--port->trap.sends_left)
		timer_start(timer, TRAP_INTERVAL);
	if (port->state != PORT_DOWN)
		port->ops->send_trap(port, port->trap.mad);
}

void trap_init(struct port *port)
{
	timer_init(&port->trap.timer, send_pending);
}

void trap_repress(struct port *port, const u8 *mad)
{
	/* ib_mad may put its agent's ID in the upper half of the TID. */
	if ((u32)load_be64(mad + MAD_TRANSACTION_OFFSET) == port->trap.serial)
		timer_cancel(&port->trap.timer);
}

static void raise_trap(struct port *port, enum trap_number number, enum notice_type type,
		       u8 *notice)
{
	struct pending_trap *trap = &port->trap;

	if (!port->sm_lid || (type == NOTICE_SECURITY && timer_pending(&trap->timer)))
		return;

	field_set(notice, NOTICE_GENERIC, true);
	field_set(notice, NOTICE_TYPE, type);
	field_set(notice, NOTICE_PRODUCER, port->node->type);
	field_set(notice, NOTICE_NUMBER, number);
	field_set(notice, NOTICE_ISSUER, port->lid);

	field_set(trap->mad, MAD_BASE_VERSION, MAD_VERSION);
	field_set(trap->mad, MAD_CLASS, CLASS_SUBNET);
	field_set(trap->mad, MAD_CLASS_VERSION, MAD_VERSION);
	field_set(trap->mad, MAD_METHOD, METHOD_TRAP);
	field_set(trap->mad, MAD_ATTRIBUTE, ATTR_NOTICE);
	store_be64(trap->mad + MAD_TRANSACTION_OFFSET, ++trap->serial);
	store_be64(trap->mad + SMP_M_KEY_OFFSET, port->m_key);
	memcpy(trap->mad + MAD_DATA_OFFSET, notice, SMP_DATA_BYTES);

	trap->sends_left = TRAP_SENDS;
	timer_start(&trap->timer, 0);
}

void trap_link_changed(struct port *port)
{
	u8 notice[SMP_DATA_BYTES] = {};

	field_set(notice, LINK_CHANGED_LID, port->lid);
	raise_trap(port, TRAP_LINK_CHANGED, NOTICE_URGENT, notice);
}

void trap_port_changed(struct port *port, bool description_changed)
{
	const u8 *pending = port->trap.mad + MAD_DATA_OFFSET;
	u8 notice[SMP_DATA_BYTES] = {};

	/* A new trap 144 replaces the pending one, so it keeps that trap's change flags. */
	if (timer_pending(&port->trap.timer) &&
	    field_get(pending, NOTICE_NUMBER) == TRAP_PORT_CHANGED)
		description_changed |= field_get(pending, PORT_CHANGED_DESCRIPTION);

	field_set(notice, PORT_CHANGED_PORT_LID, port->lid);
	field_set(notice, PORT_CHANGED_MASK, port->capabilities);
	field_set(notice, PORT_CHANGED_OTHERWISE, description_changed);
	field_set(notice, PORT_CHANGED_DESCRIPTION, description_changed);
	raise_trap(port, TRAP_PORT_CHANGED, NOTICE_INFORMATION, notice);
}

static void count_violation(u16 *counter)
{
	if (*counter < UINT16_MAX)
		++*counter;
}

void trap_bad_m_key(struct port *port, u16 slid, const u8 *mad)
{
	u8 notice[SMP_DATA_BYTES] = {};

	count_violation(&port->m_key_violations);
	field_set(notice, BAD_M_KEY_SLID, slid);
	field_set(notice, BAD_M_KEY_METHOD, field_get(mad, MAD_METHOD));
	field_set(notice, BAD_M_KEY_ATTRIBUTE, field_get(mad, MAD_ATTRIBUTE));
	field_set(notice, BAD_M_KEY_MODIFIER, field_get(mad, MAD_MODIFIER));
	store_be64(notice + BAD_M_KEY_KEY_OFFSET, load_be64(mad + SMP_M_KEY_OFFSET));
	raise_trap(port, TRAP_BAD_M_KEY, NOTICE_SECURITY, notice);
}

void trap_bad_key(struct port *port, enum bad_key kind, const struct packet *packet)
{
	const u8 *lrh = packet->bytes, *grh = lrh + LRH_BYTES;
	const u8 *bth = packet_bth(packet), *deth = bth + BTH_BYTES;
	u8 notice[SMP_DATA_BYTES] = {};

	count_violation(kind == BAD_PKEY ? &port->pkey_violations : &port->qkey_violations);
	field_set(notice, BAD_KEY_SLID, field_get(lrh, LRH_SLID));
	field_set(notice, BAD_KEY_DLID, field_get(lrh, LRH_DLID));
	field_set(notice, BAD_KEY_SL, field_get(lrh, LRH_SL));
	field_set(notice, BAD_KEY_DEST_QP, field_get(bth, BTH_DEST_QP));
	field_set(notice, BAD_KEY_KEY,
		  kind == BAD_PKEY ? field_get(bth, BTH_PKEY) : field_get(deth, DETH_QKEY));
	if (field_get(bth, BTH_OPCODE) == BTH_UD_SEND_ONLY ||
	    field_get(bth, BTH_OPCODE) == UD_SEND_WITH_IMMEDIATE)
		field_set(notice, BAD_KEY_SOURCE_QP, field_get(deth, DETH_SOURCE_QP));
	if (packet_has_grh(packet)) {
		memcpy(notice + BAD_KEY_SGID_OFFSET, grh + GRH_SGID_OFFSET, GID_BYTES);
		memcpy(notice + BAD_KEY_DGID_OFFSET, grh + GRH_DGID_OFFSET, GID_BYTES);
	}
	raise_trap(port, kind == BAD_PKEY ? TRAP_BAD_PKEY : TRAP_BAD_QKEY, NOTICE_SECURITY, notice);
}
