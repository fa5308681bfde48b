/* SPDX-License-Identifier: GPL-2.0 */
/* The card's fields that <linux/mlx4/...> leaves as bare words. */
#ifndef MLX4R_HW_H
#define MLX4R_HW_H

#include <linux/bitfield.h>
#include <linux/bits.h>
#include <linux/sizes.h>
#include <linux/types.h>

/* Rings */
#define WQE_UNIT		16
#define WQE_CHUNK		64
/* The card reads this far ahead in a send ring, chunk by chunk. */
#define SEND_PREFETCH_BYTES	SZ_2K
/* A chunk that begins with this is read again when its turn comes. */
#define WQE_STAMP		0xffffffff
#define MIN_SRQ_STRIDE		32
#define MAX_LOG_PAGE		31
#define PAGE_LIST_ALIGN		64

/* Send WQEs */
#define CONTROL_BYTES		sizeof(struct mlx4_wqe_ctrl_seg)
#define REMOTE_BYTES		sizeof(struct mlx4_wqe_raddr_seg)
#define SGE_BYTES		sizeof(struct mlx4_wqe_data_seg)
#define DATAGRAM_BYTES		sizeof(struct mlx4_wqe_datagram_seg)
#define WQE_OWNER		BIT(31)
#define WQE_BIG_LSO_HEADER	BIT(6)
#define WQE_UNITS		GENMASK(5, 0)
#define WQE_LSO_SEGMENT		GENMASK(29, 16)
#define WQE_LSO_HEADER		GENMASK(9, 0)
#define WQE_MAD_SL		GENMASK(11, 8)
#define WQE_MAD_DLID		GENMASK(31, 16)
#define WQE_MAD_DMAC_HIGH	GENMASK(31, 16)
#define DOORBELL_QP		GENMASK(31, 8)
#define RECORD_COUNT		GENMASK(15, 0)

/* CQEs */
#define CQ_RECORD_COUNT		GENMASK(23, 0)
#define CQE_HAS_GRH		BIT(31)
#define CQE_PATH_BITS		GENMASK(30, 24)
#define CQE_SOURCE_QP		GENMASK(23, 0)
#define CQE_SL			GENMASK(15, 12)
#define CQE_PKEY_INDEX		GENMASK(6, 0)
#define CQE_CHECKSUM_OK		0xffff

/* Keys */
#define KEY_ENTRY		GENMASK(31, 8)

/* QP numbers */
#define QP_NUMBER		GENMASK(23, 0)
#define QP_NUMBER_XRC_TARGET	BIT(23)

/* The QP context, by the member of struct mlx4_qp_context that holds each field */
#define QPC_FLAGS_STATE		GENMASK(31, 28)
#define QPC_FLAGS_SERVICE	GENMASK(23, 16)
#define QPC_FLAGS_MIGRATION	GENMASK(12, 11)
#define QPC_MTU			GENMASK(7, 5)
#define QPC_LOG_MESSAGE		GENMASK(4, 0)
#define QPC_RING_NO_PREFETCH	BIT(7)
#define QPC_RING_LOG_SLOTS	GENMASK(6, 3)
#define QPC_RING_LOG_UNITS	GENMASK(2, 0)
/* The card ignores a ring that a QP does not have. mlx4_ib gives it this value. */
#define QPC_RING_ABSENT		0xfc
#define QPC_SIZES_RAW		0xff
#define QPC_ROCE_V2		BIT(7)
#define QPC_RESERVED_LKEY	BIT(4)
#define QPC_P1_LOG_ACK_INTERVAL	GENMASK(31, 28)
#define QPC_P1_RETRIES		GENMASK(18, 16)
#define QPC_P1_RNR_RETRIES	GENMASK(15, 13)
#define QPC_P1_FAST_REGISTER	BIT(11)
/* Reads and atomics in flight: as requester in params1, as responder in params2 */
#define QPC_LOG_READS		GENMASK(23, 21)
#define QPC_P3_KEEP_VLAN	BIT(30)
#define QPC_P3_KEEP_FCS		BIT(29)
#define QPC_P3_INLINE_RECEIVE	BIT(25)
#define QPC_RNR_TIMER		GENMASK(28, 24)
#define QPC_PSN			GENMASK(23, 0)
#define QPC_USES_SRQ		BIT(24)
#define QPC_RECEIVES_TUNNELS	GENMASK(30, 28)
#define QPC_RSS_OFFSET \
	(offsetof(struct mlx4_qp_context, pri_path) + MLX4_RSS_OFFSET_IN_QPC_PRI_PATH)
#define RSS_LOG_WQS		GENMASK(27, 24)

/* Paths in a QP context, and address vectors */
#define PATH_HAS_GRH		BIT(7)
#define PATH_SOURCE_BITS	GENMASK(6, 0)
#define PATH_PKEY_INDEX		GENMASK(6, 0)
#define PATH_ACK_TIMEOUT	GENMASK(7, 3)
#define PATH_IS_ETHERNET	BIT(0)
#define PATH_KEEPS_SOURCE_MAC	BIT(7)
#define PATH_TRAFFIC_CLASS	GENMASK(27, 20)
#define PATH_FLOW_LABEL		GENMASK(19, 0)
#define SCHEDULE_SECOND_PORT	BIT(6)
#define SCHEDULE_SL		GENMASK(5, 2)
#define SCHEDULE_PRIORITY	GENMASK(5, 3)
#define SCHEDULE_DATA		0x83
#define SCHEDULE_QP0		0x3f
#define AV_HAS_VLAN		BIT(29)
#define AV_PORT			GENMASK(25, 24)
#define AV_PD			GENMASK(23, 0)
#define AV_SL			GENMASK(31, 28)
#define AV_PRIORITY		GENMASK(31, 29)
/* The card wants a multicast LID even on Ethernet, and any will do. */
#define AV_MULTICAST_LID	0xc000
#define NO_VLAN			0xffff

/* The firmware's version */
#define FIRMWARE_MAJOR		GENMASK_ULL(47, 32)
#define FIRMWARE_MINOR		GENMASK_ULL(31, 16)
#define FIRMWARE_PATCH		GENMASK_ULL(15, 0)
/* The first silicon offers LSO, and must not be asked for it. */
#define REVISION_A0		0xa0

/* MAD_IFC */
#define MAD_IFC_IGNORE_MKEY	BIT(0)
#define MAD_IFC_IGNORE_BKEY	BIT(1)
#define MAD_IFC_HAS_ORIGIN	BIT(2)
#define MAD_IFC_PORT		GENMASK(7, 0)
#define MAD_IFC_SLID		GENMASK(31, 16)
#define MAD_ORIGIN_SL		GENMASK(7, 4)

/* Follows the MAD in the mailbox, so that the firmware can report a bad key. */
struct mlx4r_mad_origin {
	__be32 local_qp;
	__be32 reserved0;
	__be32 remote_qp;
	u8 sl;
	u8 path;
	u8 reserved1[4];
	__be16 pkey_index;
	u8 reserved2[44];
	u8 grh[40];
};

static_assert(offsetof(struct mlx4r_mad_origin, grh) == 0x40);

/* SET_PORT, for InfiniBand */
struct mlx4r_set_port {
	__be32 flags;
	__be32 capabilities;
	/* Firmware of command interface 2 has them here. */
	__be32 old_capabilities;
};

#define SET_PORT_CLEAR_QKEY_COUNT	BIT(0)
#define SET_PORT_OLD_CLEAR_QKEY_COUNT	BIT(30)
#define SET_NODE_DESCRIPTION		1
/* SET_PORT, for Ethernet, sets one part at a time. */
#define SET_PORT_PART			GENMASK(15, 8)

/* QUERY_PORT, for Ethernet */
#define LINK_SPEED_BYTE		5
#define LINK_SPEED_CODE		0x6f
#define LINK_SPEED_100M		0x04
#define LINK_SPEED_1G		0x02
#define LINK_SPEED_20G		0x08
#define LINK_SPEED_40G		0x40
#define LINK_SPEED_56G		0x20

#endif
