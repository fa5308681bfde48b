/* SPDX-License-Identifier: GPL-2.0 */
/* The order in which the HCA and a CPU see each other's accesses. Include <mlx4_direct.h>. */
#ifndef MLX4_DIRECT_BARRIER_H
#define MLX4_DIRECT_BARRIER_H

/*
 * MLX4D_WMB orders stores to memory before later stores, to memory or to a doorbell.
 * MLX4D_RMB orders loads before later loads and stores.
 * MLX4D_WC_FENCE orders all stores, and empties the write-combining buffers.
 */
#if defined(__x86_64__)
#define MLX4D_WMB	""
#define MLX4D_RMB	""
#define MLX4D_WC_FENCE	"sfence"
#elif defined(__aarch64__)
#define MLX4D_WMB	"dmb oshst"
#define MLX4D_RMB	"dmb oshld"
#define MLX4D_WC_FENCE	"dsb st"
#elif defined(__powerpc64__)
/* lwsync does not order a store to memory before one to a register. */
#define MLX4D_WMB	"sync"
#define MLX4D_RMB	"lwsync"
#define MLX4D_WC_FENCE	"sync"
#else
#error mlx4-direct has barriers only for x86-64, arm64 and 64-bit POWER
#endif

static inline void mlx4d_wmb(void)
{
	__asm__ __volatile__(MLX4D_WMB : : : "memory");
}

static inline void mlx4d_rmb(void)
{
	__asm__ __volatile__(MLX4D_RMB : : : "memory");
}

static inline void mlx4d_wc_fence(void)
{
	__asm__ __volatile__(MLX4D_WC_FENCE : : : "memory");
}

#endif
