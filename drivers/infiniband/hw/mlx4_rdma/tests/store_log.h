/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Makes the code under test report its barriers to store_order_test.c. Include this header
 * before the driver's sources. Only the tests' copy of them changes.
 */
#ifndef MLX4R_STORE_LOG_H
#define MLX4R_STORE_LOG_H

#include <linux/io.h>
#include <rdma/ib_verbs.h>

/* Logs each word of the queues that has changed since the last call. */
void log_stores(void);
/* Logs those stores, and then a barrier at the source line @site. */
void log_barrier(const char *site);

#undef dma_wmb
#define dma_wmb()	log_barrier(__FILE__ ":" __stringify(__LINE__))

/* Test the code of the other architectures, which leaves out the barriers that it can. */
#define MLX4R_FREE_DMA_WMB	false

#undef writel
#define writel(value, address) do {					\
	dma_wmb();							\
	*(__le32 __force *)(address) = cpu_to_le32(value);		\
} while (0)

/* A word may be stored twice between two barriers, and the HCA may see either value. */
#undef WRITE_ONCE
#define WRITE_ONCE(word, value) do {					\
	log_stores();							\
	__WRITE_ONCE(word, value);					\
	log_stores();							\
} while (0)

#endif
