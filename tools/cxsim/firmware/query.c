// SPDX-License-Identifier: GPL-2.0
/* The query commands that precede INIT_HCA. */
#include "ethernet/rss.h"
#include "firmware/port.h"
#include "objects/icm.h"
#include "transport/eth_port.h"

#define QUERY_BYTES		0x100
#define FIRMWARE_AREA_PAGES	256
#define INTERFACE_REVISION	3
#define LOG_PARALLEL_COMMANDS	4
#define PORT_TYPE_INFINIBAND	1
#define PORT_TYPE_ETHERNET	2
#define PORT_WIDTH_1X_4X	3

struct setting {
	u32 field;
	u32 value;
};

static void answer(struct command *command, const struct setting *settings, size_t count)
{
	for (size_t i = 0; i < count; i++)
		field_set(command->outbox, settings[i].field, settings[i].value);
	command->outbox_bytes = QUERY_BYTES;
}

enum command_status query_fw(struct command *command)
{
	const struct card_profile *profile = command->card->profile;
	const struct setting settings[] = {
		{ FIELD(0x00, 31, 16), FIRMWARE_AREA_PAGES },
		{ FIELD(0x00, 15, 0), profile->firmware.major },
		{ FIELD(0x04, 31, 16), profile->firmware.patch },
		{ FIELD(0x04, 15, 0), profile->firmware.minor },
		{ FIELD(0x08, 15, 0), INTERFACE_REVISION },
		{ FIELD(0x0c, 7, 0), LOG_PARALLEL_COMMANDS },
		{ FIELD(0x24, 31, 0), REGISTER_CLEAR_INTERRUPT },
		{ FIELD(0x34, 31, 0), REGISTER_ERROR_BUFFER },
		{ FIELD(0x38, 31, 0), REGISTER_ERROR_DWORDS },
		{ FIELD(0x54, 31, 0), profile->timestamps ? REGISTER_CLOCK : 0 },
	};

	answer(command, settings, ARRAY_SIZE(settings));
	return STATUS_OK;
}

/* With mlx4_core's default profile, these values give the limits that a ConnectX-3 reports. */
static const struct setting limits[] = {
	{ FIELD(0x10, 31, 24), CARD_LOG_MAX_WQES },	/* in an SRQ */
	{ FIELD(0x10, 23, 16), CARD_LOG_MAX_WQES },	/* in a QP */
	{ FIELD(0x10, 11, 8), 6 },			/* log of reserved QPs */
	{ FIELD(0x10, 4, 0), CARD_LOG_MAX_QPS },
	{ FIELD(0x14, 31, 28), 6 },			/* log of reserved SRQs */
	{ FIELD(0x14, 20, 16), CARD_LOG_MAX_SRQS },
	{ FIELD(0x18, 23, 16), CARD_LOG_MAX_CQES },
	{ FIELD(0x18, 11, 8), 7 },			/* log of reserved CQs */
	{ FIELD(0x18, 4, 0), CARD_LOG_MAX_CQS },
	{ FIELD(0x1c, 21, 16), CARD_LOG_MAX_MPTS },
	{ FIELD(0x1c, 11, 8), 2 },			/* log of reserved EQs */
	{ FIELD(0x1c, 3, 0), CARD_LOG_MAX_EQS },
	{ FIELD(0x20, 31, 28), 4 },			/* log of reserved MTTs */
	{ FIELD(0x20, 11, 8), 8 },			/* log of reserved MPTs */
	{ FIELD(0x28, 21, 16), 7 },			/* log of RDMA reads as requester */
	{ FIELD(0x28, 5, 0), 7 },			/* and as responder */
	{ FIELD(0x2c, 20, 16), CARD_LOG_MAX_LSO },
	{ FIELD(0x2c, 11, 8), RSS_LOG_MAX_QPS },
	{ FIELD(0x2c, 5, 0), 27 },			/* log of RDMA reads in all */
	{ FIELD(0x34, 20, 16), 15 },			/* ACK delay */
	{ FIELD(0x34, 3, 0), CA_PORTS },
	{ FIELD(0x38, 28, 24), CARD_LOG_MAX_MESSAGE },
	{ FIELD(0x3c, 31, 16), 0x1f80 },		/* static rates: 2.5 to 40 Gb/s */
	{ FIELD(0x48, 31, 28), 8 },			/* reserved UARs */
	{ FIELD(0x48, 21, 16), 3 },			/* log of MiB of UARs */
	{ FIELD(0x48, 7, 0), LOG_SMALLEST_PAGE },
	{ FIELD(0x4c, 20, 16), 9 },			/* log of bytes in a BlueFlame register */
	{ FIELD(0x4c, 13, 8), 3 },			/* log of registers in a page */
	{ FIELD(0x50, 23, 16), CARD_MAX_GATHER },
	{ FIELD(0x50, 15, 0), CARD_MAX_SEND_BYTES },
	{ FIELD(0x54, 23, 16), CARD_MAX_SCATTER },
	{ FIELD(0x54, 15, 0), 512 },			/* bytes in a receive WQE */
	{ FIELD(0x60, 23, 16), 8 },			/* log of QPs in an MCG */
	{ FIELD(0x60, 7, 0), 17 },			/* log of MCGs */
	{ FIELD(0x64, 31, 28), 4 },			/* reserved PDs */
	{ FIELD(0x64, 21, 16), 23 },			/* log of PDs */
	{ FIELD(0x64, 15, 12), 1 },			/* reserved XRC domains */
	{ FIELD(0x64, 4, 0), 16 },			/* log of XRC domains */
	{ FIELD(0x68, 31, 0), CARD_TRAFFIC_COUNTERS },
	{ FIELD(0x80, 31, 16), 32 },			/* ICM bytes for an RDMARC entry */
	{ FIELD(0x80, 15, 0), ICM_QP_BYTES },
	{ FIELD(0x84, 31, 16), 128 },			/* for a QP's auxiliary context */
	{ FIELD(0x84, 15, 0), 64 },			/* for its alternate path */
	{ FIELD(0x88, 31, 16), ICM_QUEUE_BYTES },	/* EQ */
	{ FIELD(0x88, 15, 0), ICM_QUEUE_BYTES },	/* CQ */
	{ FIELD(0x8c, 31, 16), ICM_QUEUE_BYTES },	/* SRQ */
	{ FIELD(0x8c, 15, 0), ICM_MPT_BYTES },		/* cMPT */
	{ FIELD(0x90, 31, 16), MTT_BYTES },
	{ FIELD(0x90, 15, 0), ICM_MPT_BYTES },
	{ FIELD(0x98, 31, 0), CARD_RESERVED_LKEY },
	{ FIELD(0xa0, 31, 0), ICM_MAX_BYTES >> 32 },
};

enum {
	OFFERS_XOR_HASH		= FLAG(0x2c, 13),
	OFFERS_TOEPLITZ_HASH	= FLAG(0x2c, 12),
	OFFERS_TIMESTAMPS	= FLAG(0x3c, 15),
	OFFERS_64B_CQES		= FLAG(0x40, 30),
	OFFERS_64B_EQES		= FLAG(0x40, 29),
	OFFERS_MANAGEMENT_EVENTS = FLAG(0x40, 27),
	OFFERS_COUNTERS		= FLAG(0x40, 16),
	OFFERS_MULTICAST_STEERING = FLAG(0x40, 10),
	OFFERS_UNICAST_STEERING	= FLAG(0x40, 9),
	OFFERS_UDP_RSS		= FLAG(0x40, 8),
	OFFERS_KEEPING_FCS	= FLAG(0x40, 2),
	OFFERS_UNICAST_LOOPBACK	= FLAG(0x40, 0),
	OFFERS_ROCE		= FLAG(0x44, 30),
	OFFERS_MULTICAST	= FLAG(0x44, 21),
	OFFERS_UD_PORT_CHECK	= FLAG(0x44, 20),
	OFFERS_ATOMICS		= FLAG(0x44, 18),
	OFFERS_MIGRATION	= FLAG(0x44, 17),
	OFFERS_WINDOWS		= FLAG(0x44, 16),
	OFFERS_BIG_LSO_HEADERS	= FLAG(0x44, 15),
	OFFERS_MIXED_PORTS	= FLAG(0x44, 12),
	OFFERS_BAD_QKEY_COUNTER	= FLAG(0x44, 9),
	OFFERS_BAD_PKEY_COUNTER	= FLAG(0x44, 8),
	OFFERS_IPOIB_CHECKSUMS	= FLAG(0x44, 7),
	OFFERS_SRQS		= FLAG(0x44, 6),
	OFFERS_XRC		= FLAG(0x44, 3),
	OFFERS_UD		= FLAG(0x44, 2),
	OFFERS_UC		= FLAG(0x44, 1),
	OFFERS_RC		= FLAG(0x44, 0),
	OFFERS_SOFTWARE_CQ_INIT	= FLAG(0x70, 23),
	OFFERS_SOURCE_CHECK	= FLAG(0x70, 19),
	OFFERS_SOURCE_CHECK_UPDATE = FLAG(0x70, 18),
	OFFERS_MANAGED_STEERING	= FLAG(0x74, 15),
	OFFERS_COPYING_RULES	= FLAG(0x74, 13),
	OFFERED_QPS_PER_RULE	= FIELD(0x74, 7, 0),
	OFFERS_SL_TO_VL_EVENTS	= FLAG(0x78, 29),
	OFFERS_CONFIG_DEV	= FLAG(0x94, 29),
	OFFERS_PORT_REMAPPING	= FLAG(0x94, 24),
	OFFERS_ROCE_V2		= FLAG(0x94, 19),
	OFFERS_FAST_REGISTRATION = FLAG(0x94, 11),
	OFFERS_BLUEFLAME	= FLAG(0x4c, 31),
	OFFERS_RESERVED_LKEY	= FLAG(0x94, 10),
	OFFERS_TYPE_2_WINDOWS	= FLAG(0x94, 9),
	OFFERS_REMOTE_INVALIDATE = FLAG(0x94, 7),
	OFFERS_LOCAL_INVALIDATE	= FLAG(0x94, 6),
	OFFERS_TYPE_2B		= FLAG(0x94, 1),
	OFFERS_PORT_DIAGNOSTICS	= FLAG(0x9c, 17),
	OFFERS_USER_CLOCK	= FLAG(0xc0, 23),
};

static const u32 offered_by_all[] = {
	OFFERS_RC, OFFERS_UC, OFFERS_UD, OFFERS_XRC, OFFERS_SRQS, OFFERS_IPOIB_CHECKSUMS,
	OFFERS_BAD_PKEY_COUNTER, OFFERS_BAD_QKEY_COUNTER, OFFERS_BIG_LSO_HEADERS, OFFERS_WINDOWS,
	OFFERS_MIGRATION, OFFERS_ATOMICS, OFFERS_UD_PORT_CHECK, OFFERS_MULTICAST, OFFERS_COUNTERS,
	OFFERS_FAST_REGISTRATION, OFFERS_RESERVED_LKEY, OFFERS_REMOTE_INVALIDATE,
	OFFERS_LOCAL_INVALIDATE,

	OFFERS_MIXED_PORTS, OFFERS_ROCE, OFFERS_MULTICAST_STEERING, OFFERS_UNICAST_STEERING,
	OFFERS_XOR_HASH, OFFERS_TOEPLITZ_HASH, OFFERS_UDP_RSS, OFFERS_KEEPING_FCS,
	OFFERS_UNICAST_LOOPBACK, OFFERS_SOURCE_CHECK, OFFERS_SOURCE_CHECK_UPDATE, OFFERS_CONFIG_DEV,
};

enum command_status query_dev_cap(struct command *command)
{
	const struct card_profile *profile = command->card->profile;
	const struct setting features[] = {
		{ OFFERS_64B_CQES, profile->entries_64b },
		{ OFFERS_64B_EQES, profile->entries_64b },
		{ OFFERS_MANAGEMENT_EVENTS, profile->management_events },
		{ OFFERS_SL_TO_VL_EVENTS, profile->management_events },
		{ OFFERS_TYPE_2_WINDOWS, profile->type_2_windows },
		{ OFFERS_TYPE_2B, profile->type_2_windows },
		{ OFFERS_TIMESTAMPS, profile->timestamps },
		{ OFFERS_USER_CLOCK, profile->timestamps },
		{ OFFERS_SOFTWARE_CQ_INIT, profile->software_cq_init },
		{ OFFERS_PORT_DIAGNOSTICS, profile->port_diagnostics },
		{ OFFERS_MANAGED_STEERING, profile->managed_steering },
		{ OFFERS_COPYING_RULES, profile->managed_steering },
		{ OFFERED_QPS_PER_RULE, profile->managed_steering ? CARD_QPS_PER_RULE : 0 },
		{ OFFERS_PORT_REMAPPING, profile->port_remapping },
		{ OFFERS_ROCE_V2, profile->roce_v2 },
		{ OFFERS_BLUEFLAME, !command->card->hides_blueflame },
	};

	answer(command, limits, ARRAY_SIZE(limits));
	answer(command, features, ARRAY_SIZE(features));
	for (size_t i = 0; i < ARRAY_SIZE(offered_by_all); i++)
		field_set(command->outbox, offered_by_all[i], true);
	return STATUS_OK;
}

enum command_status query_adapter(struct command *command)
{
	enum { BOARD_ID = 0xf0, BOARD_ID_BYTES = 16 };
	char id[BOARD_ID_BYTES] = {};

	/* The firmware byte-swaps each dword of the board ID. */
	g_strlcpy(id, command->card->profile->board_id, sizeof(id));
	for (size_t at = 0; at < sizeof(id); at += sizeof(u32))
		store_be32(command->outbox + BOARD_ID + at, load_le(id + at, sizeof(u32)));
	command->outbox_bytes = QUERY_BYTES;
	return STATUS_OK;
}

enum command_status query_port(struct command *command)
{
	enum {
		LINK_UP			= FLAG(0x00, 31),
		SUGGESTS_ETHERNET	= FLAG(0x00, 27),
		ETHERNET_SPEED		= FIELD(0x04, 23, 16),
		FACTORY_MAC		= 0x10,
	};
	static const struct setting settings[] = {
		{ FIELD(0x00, 25, 24), PORT_TYPE_INFINIBAND | PORT_TYPE_ETHERNET },
		{ FIELD(0x00, 19, 16), MTU_4096 },
		{ FIELD(0x00, 15, 0), ETH_PORT_MAX_PAYLOAD },
		{ FIELD(0x04, 11, 8), PORT_WIDTH_1X_4X },
		{ FIELD(0x04, 7, 4), 7 },	/* log of GIDs */
		{ FIELD(0x04, 3, 0), 7 },	/* log of P_Keys */
		{ FIELD(0x08, 15, 12), 7 },	/* log of VLANs */
		{ FIELD(0x08, 11, 8), 7 },	/* log of MACs */
		{ FIELD(0x08, 3, 0), 8 },	/* virtual lanes */
	};
	const struct card_port *port = command_port(command);

	if (!port || command->in_modifier > CA_PORTS)
		return command_bad_context(command, "port");
	answer(command, settings, ARRAY_SIZE(settings));
	field_set(command->outbox, LINK_UP, port->eth.link.up);
	field_set(command->outbox, SUGGESTS_ETHERNET, port->suggests_ethernet);
	field_set(command->outbox, ETHERNET_SPEED, command->card->profile->ethernet_speed);
	store_be64(command->outbox + FACTORY_MAC, eth_port_factory_mac(port));
	return STATUS_OK;
}

enum command_status sense_port(struct command *command)
{
	const struct card_port *port = command_port(command);

	if (!port)
		return command_bad_context(command, "port");
	command->output = port->suggests_ethernet ? PORT_TYPE_ETHERNET : PORT_TYPE_INFINIBAND;
	return STATUS_OK;
}

enum command_status mod_stat_cfg(struct command *command)
{
	enum { QUERY_PORT_GUID = 2, PORT_SHIFT = 8, GUID_HIGH = 0x14, GUID_LOW = 0x1c };
	unsigned int port = command->in_modifier >> PORT_SHIFT;
	u64 guid;

	/* The other op_modifier sets the UAR page size, and the model has only one. */
	if (command->op_modifier != QUERY_PORT_GUID)
		return STATUS_OK;
	if (port < 1 || port > CA_PORTS)
		return command_bad_context(command, "port");

	guid = card_port(command->card, port)->ib.guids[0];
	store_be32(command->outbox + GUID_HIGH, guid >> 32);
	store_be32(command->outbox + GUID_LOW, guid);
	command->outbox_bytes = QUERY_BYTES;
	return STATUS_OK;
}
