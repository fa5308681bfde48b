/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers and bit fields in byte buffers of any alignment. */
#ifndef CXSIM_BASE_BYTES_H
#define CXSIM_BASE_BYTES_H

#include <endian.h>

#include "base/util.h"

/* load_be() and store_be() take a @size of 1 to 8 bytes. */
static inline u64 load_be(const void *from, size_t size)
{
	u64 raw = 0;

	memcpy(&raw, from, size);
	return be64toh(raw) >> (64 - 8 * size);
}

static inline void store_be(void *to, size_t size, u64 value)
{
	u64 raw = htobe64(value << (64 - 8 * size));

	memcpy(to, &raw, size);
}

static inline u64 load_le(const void *from, size_t size)
{
	u64 raw = 0;

	memcpy(&raw, from, size);
	return le64toh(raw);
}

static inline void store_le(void *to, size_t size, u64 value)
{
	u64 raw = htole64(value);

	memcpy(to, &raw, size);
}

#define load_be16(from)		((u16)load_be(from, 2))
#define load_be24(from)		((u32)load_be(from, 3))
#define load_be32(from)		((u32)load_be(from, 4))
#define load_be48(from)		load_be(from, 6)
#define load_be64(from)		load_be(from, 8)
#define store_be16(to, value)	store_be(to, 2, value)
#define store_be24(to, value)	store_be(to, 3, value)
#define store_be32(to, value)	store_be(to, 4, value)
#define store_be48(to, value)	store_be(to, 6, value)
#define store_be64(to, value)	store_be(to, 8, value)

/*
 * Names bits @high to @low of the big-endian dword at byte @offset. The result
 * is an integer constant, so it serves in an enum and in a table of u32:
 *
 *	enum { LRH_DLID = FIELD(0x00, 15, 0) };
 */
#define FIELD(offset, high, low)	((offset) << 10 | (high) << 5 | (low))
#define FLAG(offset, bit)		((offset) << 10 | (bit) * (1 << 5 | 1))

static inline unsigned int field_offset(u32 field)
{
	return field >> 10;
}

static inline unsigned int field_shift(u32 field)
{
	return field & 31;
}

/* The largest value that the field holds. */
static inline u32 field_max(u32 field)
{
	return UINT32_MAX >> (31 - (field >> 5 & 31) + field_shift(field));
}

static inline u32 field_get(const void *buffer, u32 field)
{
	u32 dword = load_be32((const u8 *)buffer + field_offset(field));

	return dword >> field_shift(field) & field_max(field);
}

/* Bits of @value that do not fit are dropped. */
static inline void field_set(void *buffer, u32 field, u32 value)
{
	u8 *at = (u8 *)buffer + field_offset(field);
	u32 mask = field_max(field) << field_shift(field);

	store_be32(at, (load_be32(at) & ~mask) | (value << field_shift(field) & mask));
}

#endif
