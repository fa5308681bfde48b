// SPDX-License-Identifier: GPL-2.0
/* Decodes the PortInfo attribute of subnet management. */
#include <linux/bitfield.h>

#include "hw/port_info.h"

#define HIGH_NIBBLE		GENMASK(7, 4)
#define LOW_NIBBLE		GENMASK(3, 0)
#define LMC			GENMASK(2, 0)
#define SUBNET_TIMEOUT		GENMASK(4, 0)
#define CLIENT_REREGISTER	BIT(7)
#define EXTENDED_SPEED_BYTE	62

enum { EXTENDED_FDR = 1, EXTENDED_EDR };

static u16 active_speed(const union mlx4r_port_info *info, const struct ib_port_attr *attr)
{
	u8 extended = FIELD_GET(HIGH_NIBBLE, info->bytes[EXTENDED_SPEED_BYTE]);

	/* LinkSpeedActive is undefined while the link is down. */
	if (attr->state == IB_PORT_DOWN)
		return IB_SPEED_SDR;
	if (attr->port_cap_flags & IB_PORT_EXTENDED_SPEEDS_SUP) {
		if (extended == EXTENDED_FDR)
			return IB_SPEED_FDR;
		if (extended == EXTENDED_EDR)
			return IB_SPEED_EDR;
	}
	return FIELD_GET(HIGH_NIBBLE, info->fields.linkspeedactive_enabled);
}

enum ib_port_state mlx4r_port_info_state(const union mlx4r_port_info *info)
{
	return FIELD_GET(LOW_NIBBLE, info->fields.linkspeed_portstate);
}

void mlx4r_port_info_decode(const union mlx4r_port_info *info, struct ib_port_attr *attr)
{
	const struct ib_port_info *port = &info->fields;

	attr->state = mlx4r_port_info_state(info);
	attr->phys_state = FIELD_GET(HIGH_NIBBLE, port->portphysstate_linkdown);
	attr->port_cap_flags = be32_to_cpu(port->cap_mask);
	attr->active_width = FIELD_GET(LOW_NIBBLE, port->link_width_active);
	attr->active_speed = active_speed(info, attr);
	attr->active_mtu = FIELD_GET(HIGH_NIBBLE, port->neighbormtu_mastersmsl);
	attr->max_mtu = FIELD_GET(LOW_NIBBLE, port->inittypereply_mtucap);
	attr->max_vl_num = FIELD_GET(HIGH_NIBBLE, port->vlcap_inittype);

	attr->lid = be16_to_cpu(port->lid);
	attr->lmc = FIELD_GET(LMC, port->mkeyprot_resv_lmc);
	attr->sm_lid = be16_to_cpu(port->sm_lid);
	attr->sm_sl = FIELD_GET(LOW_NIBBLE, port->neighbormtu_mastersmsl);
	attr->subnet_timeout = FIELD_GET(SUBNET_TIMEOUT, port->clientrereg_resv_subnetto);
	attr->init_type_reply = FIELD_GET(HIGH_NIBBLE, port->inittypereply_mtucap);

	attr->bad_pkey_cntr = be16_to_cpu(port->pkey_violations);
	attr->qkey_viol_cntr = be16_to_cpu(port->qkey_violations);
}

unsigned long mlx4r_port_info_events(const struct ib_port_info *before,
				     const struct ib_port_info *request,
				     const struct ib_port_info *after)
{
	unsigned long events = 0;

	if (before->lid != after->lid ||
	    ((before->mkeyprot_resv_lmc ^ after->mkeyprot_resv_lmc) & LMC))
		events |= BIT(IB_EVENT_LID_CHANGE);
	if (before->sm_lid != after->sm_lid ||
	    ((before->neighbormtu_mastersmsl ^ after->neighbormtu_mastersmsl) & LOW_NIBBLE))
		events |= BIT(IB_EVENT_SM_CHANGE);
	if (before->gid_prefix != after->gid_prefix)
		events |= BIT(IB_EVENT_GID_CHANGE);
	if (request->clientrereg_resv_subnetto & CLIENT_REREGISTER)
		events |= BIT(IB_EVENT_CLIENT_REREGISTER);
	return events;
}
