/* SPDX-License-Identifier: GPL-2.0 */
/* The limits that all adapters share, and the capabilities that set each apart. */
#ifndef CXSIM_OBJECTS_PROFILE_H
#define CXSIM_OBJECTS_PROFILE_H

#include "fabric/port.h"

#define CARD_LOG_MAX_QPS	24
#define CARD_LOG_MAX_CQS	24
#define CARD_LOG_MAX_SRQS	23
#define CARD_LOG_MAX_MPTS	27
#define CARD_LOG_MAX_EQS	7
#define CARD_LOG_MAX_WQES	14
#define CARD_LOG_MAX_CQES	22
#define CARD_LOG_MAX_MESSAGE	30
#define CARD_LOG_MAX_LSO	17
#define CARD_MAX_SEND_BYTES	1008
#define CARD_MAX_GATHER		62
#define CARD_MAX_SCATTER	32
#define CARD_QPS_PER_RULE	244
#define CARD_TRAFFIC_COUNTERS	128
#define CARD_RESERVED_LKEY	0x700
#define CARD_CLOCK_MHZ		427

/* WQE sizes and strides are multiples of this. */
#define WQE_UNIT_BYTES		16

#define UAR_BYTES		4096
#define UAR_PAGES		2048
/* UARs below this index hold only EQ doorbells. */
#define UAR_FIRST_FOR_QUEUES	128
#define BLUEFLAME_REGISTER_BYTES 512

/* Offsets in BAR 0, as QUERY_FW reports them. */
#define REGISTER_ERROR_BUFFER	0x1f020
#define REGISTER_ERROR_DWORDS	16
#define REGISTER_CLOCK		0x78f50
#define REGISTER_CLEAR_INTERRUPT 0xf0058

/* Speed codes of QUERY_PORT */
enum ethernet_speed { ETHERNET_10G = 0x01, ETHERNET_40G = 0x40 };

struct card_profile {
	const char *name;
	const char *board_id;
	u16 device_id;
	u8 revision;
	u8 pcie_generation;
	enum port_speed speed;
	enum ethernet_speed ethernet_speed;
	struct {
		u16 major, minor, patch;
	} firmware;

	bool entries_64b;		/* EQEs and CQEs of 64 bytes */
	bool management_events;
	bool type_2_windows;
	bool timestamps;
	bool software_cq_init;
	bool port_diagnostics;
	bool managed_steering;
	bool port_remapping;
	bool roce_v2;
};

#endif
