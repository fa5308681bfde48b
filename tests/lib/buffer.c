// SPDX-License-Identifier: GPL-2.0
/*
 * A buffer and its guards start out random, and have an unregistered shadow
 * copy. Tests write into the shadow what should arrive, so one comparison
 * finds both a missing byte and a stray one.
 */
#include <sys/mman.h>

#include "fixture.h"

static struct buffer *buffers;

static void fill_random(uint8_t *bytes, size_t len)
{
	uint64_t word;

	for (; len >= sizeof(word); len -= sizeof(word), bytes += sizeof(word)) {
		word = random_word();
		memcpy(bytes, &word, sizeof(word));
	}
	word = random_word();
	memcpy(bytes, &word, len);
}

static void check_range(const struct buffer *buffer, size_t offset, size_t len)
{
	CHECK(offset <= buffer->len && len <= buffer->len - offset);
}

void *pages_new(size_t len)
{
	void *pages = mmap(NULL, len, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(pages != MAP_FAILED);
	return pages;
}

struct buffer *buffer_at(void *data, size_t len)
{
	struct buffer *buffer = zalloc(sizeof(*buffer));
	size_t total = len + 2 * GUARD_BYTES;
	uint8_t *twin = zalloc(total);

	buffer->data = data;
	buffer->expected = twin + GUARD_BYTES;
	buffer->len = len;
	buffer->iova = (uintptr_t)data;
	buffer->next = buffers;
	buffers = buffer;
	fill_random(twin, total);
	memcpy(buffer->data - GUARD_BYTES, twin, total);
	return buffer;
}

struct buffer *buffer_new(struct ibv_pd *pd, size_t len, int access)
{
	uint8_t *pages = pages_new(len + 2 * GUARD_BYTES);
	struct buffer *buffer = buffer_at(pages + GUARD_BYTES, len);

	buffer->mr = keep(MR, ibv_reg_mr(pd, buffer->data, len, access));
	return buffer;
}

struct ibv_sge buffer_sge(const struct buffer *buffer, size_t offset, size_t len)
{
	return (struct ibv_sge){ buffer->iova + offset, len, buffer->mr->lkey };
}

void scramble(struct buffer *buffer, size_t offset, size_t len)
{
	check_range(buffer, offset, len);
	fill_random(buffer->data + offset, len);
	accept_bytes(buffer, offset, len);
}

void expect_bytes(struct buffer *buffer, size_t offset, const void *bytes, size_t len)
{
	check_range(buffer, offset, len);
	memcpy(buffer->expected + offset, bytes, len);
}

void expect_copy(struct buffer *to, const struct buffer *from, size_t offset, size_t len)
{
	check_range(from, offset, len);
	expect_bytes(to, offset, from->expected + offset, len);
}

void accept_bytes(struct buffer *buffer, size_t offset, size_t len)
{
	expect_bytes(buffer, offset, buffer->data + offset, len);
}

void verify(const struct buffer *buffer)
{
	ssize_t at = -GUARD_BYTES, end = buffer->len + GUARD_BYTES;

	if (!memcmp(buffer->data + at, buffer->expected + at, end - at))
		return;
	while (at < end - 1 && buffer->data[at] == buffer->expected[at])
		at++;
	fail("byte %zd of a buffer of %zu is 0x%02x, not 0x%02x", at, buffer->len,
	     buffer->data[at], buffer->expected[at]);
}

void verify_all(void)
{
	for (const struct buffer *buffer = buffers; buffer; buffer = buffer->next)
		verify(buffer);
}
