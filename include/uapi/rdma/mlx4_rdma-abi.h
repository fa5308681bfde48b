/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The driver data (udata) of uverbs commands, exchanged between mlx4_rdma and
 * rdma-core's mlx4 provider. The layout is that of mlx4_ib.
 */
#ifndef MLX4_RDMA_ABI_H
#define MLX4_RDMA_ABI_H

#include <linux/types.h>

/**
 * enum mlx4r_abi_version - the ABI versions that the driver reports
 * @MLX4R_ABI_V3: for an HCA with 32-byte CQEs, the only size that old providers support
 * @MLX4R_ABI_V4: for an HCA with larger CQEs
 */
enum mlx4r_abi_version {
	MLX4R_ABI_V3 = 3,
	MLX4R_ABI_V4 = 4,
};

/**
 * enum mlx4r_mmap_page - offsets for mmap(), in pages
 * @MLX4R_MMAP_DOORBELLS: the user context's UAR page; uncached
 * @MLX4R_MMAP_BLUEFLAME: the UAR's BlueFlame page, if the HCA has BlueFlame; write-combining
 * @MLX4R_MMAP_CLOCK: the page of the HCA's core clock, if it has one; read-only
 *
 * Each mapping is shared, and one page long.
 */
enum mlx4r_mmap_page {
	MLX4R_MMAP_DOORBELLS = 0,
	MLX4R_MMAP_BLUEFLAME = 1,
	MLX4R_MMAP_CLOCK = 3,
};

/**
 * struct mlx4r_context_reply_v3 - the reply to alloc_ucontext, in version 3
 * @qp_table_size: the number of QPNs of the HCA; a power of two
 * @blueflame_bytes: the size of one BlueFlame register, or 0 if there are none
 * @blueflame_per_page: the number of BlueFlame registers in a page
 */
struct mlx4r_context_reply_v3 {
	__u32 qp_table_size;
	__u16 blueflame_bytes;
	__u16 blueflame_per_page;
};

#define MLX4R_CONTEXT_HAS_CQE_BYTES	0x1

/**
 * struct mlx4r_context_reply_v4 - the reply to alloc_ucontext, in version 4
 * @flags: %MLX4R_CONTEXT_HAS_CQE_BYTES
 * @common: the fields of version 3
 * @cqe_bytes: the size of a CQE
 */
struct mlx4r_context_reply_v4 {
	__u32 flags;
	struct mlx4r_context_reply_v3 common;
	__u32 cqe_bytes;
};

/* RSS hash fields and functions. An IP or port mask has a source bit and a destination bit. */
#define MLX4R_HASH_IPV4			0x03
#define MLX4R_HASH_IPV6			0x0c
#define MLX4R_HASH_TCP			0x30
#define MLX4R_HASH_UDP			0xc0
#define MLX4R_HASH_INNER		0x80000000U
#define MLX4R_HASH_TOEPLITZ		0x1

#define MLX4R_DEVICE_HAS_CLOCK		0x1

/**
 * struct mlx4r_device_reply - the reply to the extended query_device
 * @flags: %MLX4R_DEVICE_HAS_CLOCK
 * @length: the number of valid bytes in the reply
 * @clock_offset: the offset of the core clock in the page %MLX4R_MMAP_CLOCK
 * @max_inline_receive: the maximum size of an inline receive, in bytes
 * @reserved: zero
 * @rss: the supported RSS hash fields and hash functions
 * @segmentation: the maximum size of a TSO send, and the mask of QP types that support TSO
 *
 * The reply ends after the last of @clock_offset, @max_inline_receive, @rss and
 * @segmentation that fits the caller's buffer. @rss and @segmentation are zero
 * unless a port is Ethernet.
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
 * struct mlx4r_number_reply - the reply to alloc_pd, create_cq and create_srq
 * @number: the PDN, CQN or SRQN
 *
 * The caller's buffer may be longer. The driver does not write the rest.
 */
struct mlx4r_number_reply {
	__u32 number;
};

/**
 * struct mlx4r_queue_request - the request of create_cq and create_srq
 * @ring: the queue buffer's address, page-aligned
 * @record: the doorbell record's address, aligned to its size
 */
struct mlx4r_queue_request {
	__aligned_u64 ring;
	__aligned_u64 record;
};

/**
 * struct mlx4r_resize_request - the request of resize_cq
 * @ring: the new CQ buffer's address, page-aligned
 */
struct mlx4r_resize_request {
	__aligned_u64 ring;
};

/**
 * struct mlx4r_qp_request - the request of create_qp
 * @queue: the buffer that holds the SQ and the RQ, and the RQ's doorbell record
 * @log_send_slots: log2 of the number of send WQEs
 * @log_send_stride: log2 of the size of a send WQE, in bytes
 * @no_prefetch: whether the HCA must not prefetch send WQEs
 * @reserved: unused
 * @inline_receive: the maximum size of an inline receive in bytes, or 0
 *
 * The provider sizes the SQ, and the driver sizes the RQ.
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
 * struct mlx4r_rss_request - the request of create_qp for an RSS QP
 * @fields: the packet fields to hash: a mask of MLX4R_HASH_IPV4 and the like
 * @function: %MLX4R_HASH_TOEPLITZ
 * @reserved0: zero
 * @key: the Toeplitz hash key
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
 * struct mlx4r_wq_request - the request of create_wq
 * @queue: the WQ's buffer and doorbell record
 * @log_range: log2 of the number of consecutive WQNs to reserve, from this WQ on
 * @reserved: zero
 */
struct mlx4r_wq_request {
	struct mlx4r_queue_request queue;
	__u8 log_range;
	__u8 reserved[7];
};

#endif
