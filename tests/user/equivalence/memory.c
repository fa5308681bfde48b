// SPDX-License-Identifier: GPL-2.0
/*
 * How many MTTs a buffer needs depends on where its pages lie. To make that the
 * same in every run, pages are mapped in the reverse of their physical order.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "script.h"

#define SMALL_BASE	0x200000000000UL
#define HUGE_BASE	0x300000000000UL
#define SMALL_BYTES	(512 * PAGE)
#define PAGES_PER_MARK	32
#define PAGEMAP_FRAME	((1ULL << 55) - 1)
/* No WQE of all ones belongs to the card. */
#define UNOWNED		0xff

struct page {
	void *virtual;
	uint64_t physical;
};

static size_t small_used;
static size_t records_used;

static uint64_t physical_address(int pagemap, const void *virtual)
{
	uint64_t entry;

	if (pread(pagemap, &entry, sizeof(entry), (uintptr_t)virtual / PAGE * sizeof(entry)) < 0)
		err(EXIT_FAILURE, "pagemap");
	if (!(entry & PAGEMAP_FRAME))
		errx(EXIT_FAILURE, "only root sees physical addresses");
	return (entry & PAGEMAP_FRAME) * PAGE;
}

static int highest_first(const void *a, const void *b)
{
	const struct page *left = a, *right = b;

	return left->physical < right->physical ? 1 : -1;
}

/* Without an IOMMU, these are the addresses that the card will be given. */
static void mark_pages(const char *name, const struct page *pages, size_t count, size_t size)
{
	for (size_t first = 0; first < count; first += PAGES_PER_MARK) {
		char list[PAGES_PER_MARK * sizeof(",0123456789abcdef")], *end = list;

		for (size_t i = first; i < count && i < first + PAGES_PER_MARK; i++)
			end += sprintf(end, ",%" PRIx64, pages[i].physical);
		mark_trace("memory:%s:%zx:%zx:%s", name, first * size, size, list + 1);
	}
}

static void map_reversed(const char *name, uintptr_t base, size_t bytes, size_t size)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | (size == HUGE_PAGE ? MAP_HUGETLB : 0);
	char *pool = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
	int pagemap = open("/proc/self/pagemap", O_RDONLY);
	size_t count = bytes / size;
	struct page pages[count];

	if (pool == MAP_FAILED || pagemap < 0)
		err(EXIT_FAILURE, "%s pages", name);
	if ((size == PAGE && madvise(pool, bytes, MADV_NOHUGEPAGE)) || mlock(pool, bytes))
		err(EXIT_FAILURE, "locking %s pages", name);
	memset(pool, UNOWNED, bytes);

	for (size_t i = 0; i < count; i++) {
		pages[i].virtual = pool + i * size;
		pages[i].physical = physical_address(pagemap, pages[i].virtual);
	}
	qsort(pages, count, sizeof(*pages), highest_first);
	for (size_t i = 0; i < count; i++)
		if (mremap(pages[i].virtual, size, size, MREMAP_MAYMOVE | MREMAP_FIXED,
			   base + i * size) == MAP_FAILED)
			err(EXIT_FAILURE, "moving %s pages", name);
	mark_pages(name, pages, count, size);
	close(pagemap);
}

void memory_set_up(void)
{
	/* Keeps locked pages where they are. */
	write_file("/proc/sys/vm/compact_unevictable_allowed", "0");
	write_file("/proc/sys/vm/nr_hugepages", "2");
	mark_trace("step:memory");
	map_reversed("small", SMALL_BASE, SMALL_BYTES, PAGE);
	map_reversed("huge", HUGE_BASE, HUGE_BYTES, HUGE_PAGE);
}

static char *touch(char *page)
{
	*(volatile char *)page = 0;
	return page;
}

/* A new mapping, which stays, takes the freed frame, so that @page gets another. */
static void drop_frame(char *page)
{
	char *taker = mmap(NULL, PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (taker == MAP_FAILED || madvise(page, PAGE, MADV_DONTNEED))
		err(EXIT_FAILURE, "dropping a page");
	touch(taker);
}

/* mlx4_ib takes a range of several VMAs for writable, so these pages cannot be moved into order. */
void map_read_only_pages(uintptr_t base, size_t bytes)
{
	char *pages = mmap((void *)base, bytes, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	int pagemap = open("/proc/self/pagemap", O_RDONLY);

	if (pages == MAP_FAILED || pagemap < 0)
		err(EXIT_FAILURE, "read-only pages");

	touch(pages);
	for (char *page = pages + PAGE; page < pages + bytes; page += PAGE)
		while (physical_address(pagemap, touch(page)) ==
		       physical_address(pagemap, page - PAGE) + PAGE)
			drop_frame(page);
	if (mlock(pages, bytes) || mprotect(pages, bytes, PROT_READ))
		err(EXIT_FAILURE, "protecting the read-only pages");
	close(pagemap);
}

/* The first small page holds the doorbell records. */
void memory_reset(void)
{
	memset((void *)SMALL_BASE, UNOWNED, small_used);
	memset((void *)SMALL_BASE, 0, PAGE);
	small_used = PAGE;
	records_used = 0;
}

uint64_t small_pages(size_t bytes)
{
	uint64_t start = SMALL_BASE + small_used;

	small_used += (bytes + PAGE - 1) / PAGE * PAGE;
	if (small_used > SMALL_BYTES)
		errx(EXIT_FAILURE, "a step has at most %lu bytes of small pages", SMALL_BYTES);
	return start;
}

uint64_t huge_pages(void)
{
	memset((void *)HUGE_BASE, UNOWNED, HUGE_BYTES);
	return HUGE_BASE;
}

uint64_t uncleared_huge_pages(void)
{
	return HUGE_BASE;
}

uint64_t doorbell_record(void)
{
	return SMALL_BASE + ++records_used * sizeof(uint64_t);
}
