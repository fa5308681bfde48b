// SPDX-License-Identifier: GPL-2.0
/* The SMP attributes that only a switch has. */
#include "fabric/agent.h"
#include "fabric/switch.h"

#define UNICAST_LIDS_PER_BLOCK		64
#define MULTICAST_LIDS_PER_BLOCK	32
#define PORTS_PER_MASK			16
#define EXISTING_PORTS			(BIT_ULL(SWITCH_PORTS + 1) - 1)

enum {
	SWITCH_INFO_UNICAST_CAP		= FIELD(0, 31, 16),
	SWITCH_INFO_MULTICAST_CAP	= FIELD(4, 31, 16),
	SWITCH_INFO_UNICAST_TOP		= FIELD(4, 15, 0),
	SWITCH_INFO_DEFAULT_PORTS	= FIELD(8, 31, 8),
	SWITCH_INFO_PACKET_LIFE		= FIELD(8, 7, 3),
	SWITCH_INFO_PORT_STATE_CHANGE	= FLAG(8, 2),
	SWITCH_INFO_PARTITIONS		= FIELD(12, 15, 0),
	SWITCH_INFO_CAN_ENFORCE_INBOUND	= FLAG(16, 31),
	SWITCH_INFO_CAN_ENFORCE_OUTBOUND = FLAG(16, 30),
	SWITCH_INFO_ENHANCED_PORT_0	= FLAG(16, 27),

	MODIFIER_MASK_POSITION		= FIELD(20, 31, 28),
	MODIFIER_MULTICAST_BLOCK	= FIELD(20, 8, 0),
};

static enum mad_status set_switch_info(struct ib_switch *sw, const u8 *wanted)
{
	if (field_get(wanted, SWITCH_INFO_UNICAST_TOP) >= SWITCH_UNICAST_LIDS)
		return MAD_BAD_VALUE;

	sw->unicast_top = field_get(wanted, SWITCH_INFO_UNICAST_TOP);
	field_set(sw->settings, SWITCH_INFO_DEFAULT_PORTS,
		  field_get(wanted, SWITCH_INFO_DEFAULT_PORTS));
	field_set(sw->settings, SWITCH_INFO_PACKET_LIFE,
		  field_get(wanted, SWITCH_INFO_PACKET_LIFE));
	/* PortStateChange is cleared by writing 1. */
	if (field_get(wanted, SWITCH_INFO_PORT_STATE_CHANGE))
		sw->port_state_changed = false;
	return MAD_OK;
}

enum mad_status sma_switch_info(const struct smp *smp)
{
	struct ib_switch *sw = switch_of(smp->agent);
	enum mad_status status = smp->wanted ? set_switch_info(sw, smp->wanted) : MAD_OK;
	u8 *info = smp->answer;

	memcpy(info, sw->settings, sizeof(sw->settings));
	field_set(info, SWITCH_INFO_UNICAST_CAP, SWITCH_UNICAST_LIDS);
	field_set(info, SWITCH_INFO_MULTICAST_CAP, SWITCH_MULTICAST_LIDS);
	field_set(info, SWITCH_INFO_UNICAST_TOP, sw->unicast_top);
	field_set(info, SWITCH_INFO_PORT_STATE_CHANGE, sw->port_state_changed);
	field_set(info, SWITCH_INFO_PARTITIONS, PORT_PKEYS);
	field_set(info, SWITCH_INFO_CAN_ENFORCE_INBOUND, true);
	field_set(info, SWITCH_INFO_CAN_ENFORCE_OUTBOUND, true);
	field_set(info, SWITCH_INFO_ENHANCED_PORT_0, true);
	return status;
}

enum mad_status sma_unicast_table(const struct smp *smp)
{
	u32 block = field_get(smp->mad, MAD_MODIFIER);
	u8 *exits;

	if (block >= SWITCH_UNICAST_LIDS / UNICAST_LIDS_PER_BLOCK)
		return MAD_BAD_VALUE;

	exits = switch_of(smp->agent)->unicast + block * UNICAST_LIDS_PER_BLOCK;
	if (smp->wanted)
		memcpy(exits, smp->wanted, UNICAST_LIDS_PER_BLOCK);
	memcpy(smp->answer, exits, UNICAST_LIDS_PER_BLOCK);
	return MAD_OK;
}

enum mad_status sma_multicast_table(const struct smp *smp)
{
	u32 first_port = field_get(smp->mad, MODIFIER_MASK_POSITION) * PORTS_PER_MASK;
	u32 block = field_get(smp->mad, MODIFIER_MULTICAST_BLOCK);
	u64 *groups;

	if (block >= SWITCH_MULTICAST_LIDS / MULTICAST_LIDS_PER_BLOCK || first_port > SWITCH_PORTS)
		return MAD_BAD_VALUE;

	groups = switch_of(smp->agent)->multicast + block * MULTICAST_LIDS_PER_BLOCK;
	for (size_t i = 0; i < MULTICAST_LIDS_PER_BLOCK; i++) {
		if (smp->wanted) {
			u64 mask = load_be16(smp->wanted + i * sizeof(u16));

			groups[i] &= ~((u64)UINT16_MAX << first_port);
			groups[i] |= mask << first_port & EXISTING_PORTS;
		}
		store_be16(smp->answer + i * sizeof(u16), groups[i] >> first_port);
	}
	return MAD_OK;
}
