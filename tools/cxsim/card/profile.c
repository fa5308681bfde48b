// SPDX-License-Identifier: GPL-2.0
/* The adapter profiles. Their capabilities differ, so that each driver fallback runs. */
#include "card/card.h"
#include "objects/profile.h"

#define CONNECTX_3				\
	.pcie_generation = 3,			\
	.speed = SPEED_FDR,			\
	.ethernet_speed = ETHERNET_40G,		\
	.firmware = { 2, 42, 5000 },		\
	.entries_64b = true,			\
	.management_events = true,		\
	.type_2_windows = true,			\
	.timestamps = true,			\
	.software_cq_init = true,		\
	.port_diagnostics = true,		\
	.managed_steering = true,		\
	.port_remapping = true

static const struct card_profile profiles[] = {
	{
		.name = "cx2",
		.board_id = "CXSIM_CX2",
		.device_id = 0x673c,
		.revision = 0xb0,
		.pcie_generation = 2,
		.speed = SPEED_QDR,
		.ethernet_speed = ETHERNET_10G,
		.firmware = { 2, 9, 1000 },
	}, {
		.name = "cx3",
		.board_id = "CXSIM_CX3",
		.device_id = 0x1003,
		.revision = 0x01,
		CONNECTX_3,
	}, {
		.name = "cx3pro",
		.board_id = "CXSIM_CX3PRO",
		.device_id = 0x1007,
		.roce_v2 = true,
		CONNECTX_3,
	},
};

const struct card_profile *card_profile_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(profiles); i++)
		if (!strcmp(profiles[i].name, name))
			return &profiles[i];
	return NULL;
}
