/* SPDX-License-Identifier: GPL-2.0 */
/* Kernel-style integer types and helpers, for a program in user space. */
#ifndef CXSIM_BASE_UTIL_H
#define CXSIM_BASE_UTIL_H

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

#define ARRAY_SIZE(array)	G_N_ELEMENTS(array)
#define BIT(n)			(1U << (n))
#define BIT_ULL(n)		(1ULL << (n))
#define KIB			1024U
#define MIB			(1024U * KIB)

#define container_of(pointer, type, member) \
	((type *)((char *)(pointer) - offsetof(type, member)))

static inline u64 div_round_up(u64 value, u64 unit)
{
	return (value + unit - 1) / unit;
}

static inline u64 round_up(u64 value, u64 unit)
{
	return div_round_up(value, unit) * unit;
}

/* Whether @length bytes at @offset lie within @size bytes. Cannot overflow. */
static inline bool range_fits(u64 offset, u64 length, u64 size)
{
	return offset <= size && length <= size - offset;
}

#endif
