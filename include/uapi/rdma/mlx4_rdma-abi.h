/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * What mlx4_rdma and the mlx4 provider of rdma-core tell each other, after the
 * part of each command that all drivers share. The layout is that of mlx4_ib.
 */
#ifndef MLX4_RDMA_ABI_H
#define MLX4_RDMA_ABI_H

#include <linux/types.h>

/**
 * enum mlx4r_abi_version - the versions that the driver speaks
 * @MLX4R_ABI_V3: for a card with 32-byte CQEs, which is all that old libraries know
 * @MLX4R_ABI_V4: for a card with larger CQEs
 */
enum mlx4r_abi_version {
	MLX4R_ABI_V3 = 3,
	MLX4R_ABI_V4 = 4,
};

/**
 * enum mlx4r_mmap_page - offsets for mmap(), in pages
 * @MLX4R_MMAP_DOORBELLS: the context's doorbells; uncached
 * @MLX4R_MMAP_BLUEFLAME: its BlueFlame registers, if the card has them; write-combining
 * @MLX4R_MMAP_CLOCK: the card's clock, if it has one; read-only
 *
 * Each mapping is shared, and one page long.
 */
enum mlx4r_mmap_page {
	MLX4R_MMAP_DOORBELLS = 0,
	MLX4R_MMAP_BLUEFLAME = 1,
	MLX4R_MMAP_CLOCK = 3,
};

/**
 * struct mlx4r_context_reply_v3 - the reply to a new context, in version 3
 * @qp_table_size: how many QP numbers the card has; a power of two
 * @blueflame_bytes: the size of one BlueFlame register, or 0 if there are none
 * @blueflame_per_page: how many of them a page holds
 */
struct mlx4r_context_reply_v3 {
	__u32 qp_table_size;
	__u16 blueflame_bytes;
	__u16 blueflame_per_page;
};

#define MLX4R_CONTEXT_HAS_CQE_BYTES	0x1

/**
 * struct mlx4r_context_reply_v4 - the reply to a new context, in version 4
 * @flags: %MLX4R_CONTEXT_HAS_CQE_BYTES
 * @common: as in version 3
 * @cqe_bytes: the size of a CQE
 */
struct mlx4r_context_reply_v4 {
	__u32 flags;
	struct mlx4r_context_reply_v3 common;
	__u32 cqe_bytes;
};

/* What RSS can hash. All but the last have a bit for the source and one for the destination. */
#define MLX4R_HASH_IPV4			0x03
#define MLX4R_HASH_IPV6			0x0c
#define MLX4R_HASH_TCP			0x30
#define MLX4R_HASH_UDP			0xc0
#define MLX4R_HASH_INNER		0x80000000U
#define MLX4R_HASH_TOEPLITZ		0x1

#define MLX4R_DEVICE_HAS_CLOCK		0x1

/**
 * struct mlx4r_device_reply - the reply to an extended query of the device
 * @flags: %MLX4R_DEVICE_HAS_CLOCK
 * @length: how many bytes of the reply are filled
 * @clock_offset: where the clock is within %MLX4R_MMAP_CLOCK
 * @max_inline_receive: the most bytes that can be received inline
 * @reserved: zero
 * @rss: what RSS can hash, and with which functions
 * @segmentation: the largest send that the card cuts up, and on which QP types
 *
 * A caller gets as many whole parts of this as it has room for. @rss and
 * @segmentation are zero unless a port is Ethernet.
 */
struct mlx4r_device_reply {
	__u32 flags;
	__u32 length;
	__aligned_u64 clock_offset;
	__u32 max_inline_receive;
	__u32 reserved;
	struct {
		__aligned_u64 fields;
		__u8 functions;
		__u8 reserved[7];
	} rss;
	struct {
		__u32 max_bytes;
		__u32 qp_types;
	} segmentation;
};

/**
 * struct mlx4r_number_reply - the reply to a new PD, CQ or SRQ
 * @number: the card's number for it
 *
 * The caller's buffer may go on, and stays as it is.
 */
struct mlx4r_number_reply {
	__u32 number;
};

/**
 * struct mlx4r_queue_request - a new CQ or SRQ
 * @ring: the ring's address, which starts a page
 * @record: the doorbell record's address, aligned to its size
 */
struct mlx4r_queue_request {
	__aligned_u64 ring;
	__aligned_u64 record;
};

/**
 * struct mlx4r_resize_request - a new size for a CQ
 * @ring: the new ring's address, which starts a page
 */
struct mlx4r_resize_request {
	__aligned_u64 ring;
};

/**
 * struct mlx4r_qp_request - a new QP
 * @queue: the buffer that holds both rings, and the receive ring's record
 * @log_send_slots: log2 of the number of send WQEs
 * @log_send_stride: log2 of the bytes in one
 * @no_prefetch: whether the card must not read ahead in the send ring
 * @reserved: unused
 * @inline_receive: how many bytes may be received inline, or 0
 *
 * The library sizes the send ring, and the driver the receive ring.
 */
struct mlx4r_qp_request {
	struct mlx4r_queue_request queue;
	__u8 log_send_slots;
	__u8 log_send_stride;
	__u8 no_prefetch;
	__u8 reserved;
	__u32 inline_receive;
};

/**
 * struct mlx4r_rss_request - a new QP with an indirection table
 * @fields: what to hash, as MLX4R_HASH_IPV4 and the like
 * @function: %MLX4R_HASH_TOEPLITZ
 * @reserved0: zero
 * @key: the hash's key
 * @reserved1: zero
 */
struct mlx4r_rss_request {
	__aligned_u64 fields;
	__u8 function;
	__u8 reserved0[7];
	__u8 key[40];
	__aligned_u64 reserved1;
};

/**
 * struct mlx4r_wq_request - a new work queue
 * @queue: its ring and record
 * @log_range: it and those after it get 2^log_range numbers in a row
 * @reserved: zero
 */
struct mlx4r_wq_request {
	struct mlx4r_queue_request queue;
	__u8 log_range;
	__u8 reserved[7];
};

#endif
