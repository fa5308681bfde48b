// SPDX-License-Identifier: GPL-2.0
/* Follows the kernel's allocators by their tracepoints, which is exact to the byte. */
#include <fcntl.h>
#include <stdio.h>

#include "measure.h"

#define TRACING		"/sys/kernel/debug/tracing/"
#define MARK		"next object"
#define MOST_BLOCKS	4096

static struct block {
	unsigned long address;
	unsigned long bytes;
} blocks[MOST_BLOCKS];
static size_t nr_blocks;

static void set(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_TRUNC);

	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		fail("cannot write to %s: %s", path, strerror(errno));
	close(fd);
}

static void enable_events(void)
{
	static const char *const names[] = {
		"kmalloc", "kmem_cache_alloc", "mm_page_alloc",
		"kfree", "kmem_cache_free", "mm_page_free",
	};
	char pid[sizeof("4294967295")];
	FILE *file = fopen(TRACING "set_event", "w");

	CHECK(file);
	setbuf(file, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		CHECK(fputs(names[i], file) >= 0);
	fclose(file);
	snprintf(pid, sizeof(pid), "%d", getpid());
	set(TRACING "set_event_pid", pid);
}

static unsigned long field(const char *line, const char *name, int base)
{
	const char *at = strstr(line, name);

	return at ? strtoul(at + strlen(name), NULL, base) : 0;
}

static void follow(const char *line)
{
	struct block block = { field(line, " ptr=", 16) ?: field(line, " pfn=", 16), 0 };

	if (strstr(line, "free: ")) {
		for (size_t i = 0; i < nr_blocks; i++)
			if (blocks[i].address == block.address)
				blocks[i].bytes = 0;
		return;
	}
	/* Movable pages are the program's own. A large kmalloc() has had its pages counted. */
	if (strstr(line, "mm_page_alloc: "))
		block.bytes = strstr(line, "MOVABLE") ? 0 :
			      dev.page_size << field(line, " order=", 10);
	else if (field(line, " bytes_alloc=", 10) <= 2 * dev.page_size)
		block.bytes = field(line, " bytes_alloc=", 10);
	CHECK(nr_blocks < MOST_BLOCKS);
	blocks[nr_blocks++] = block;
}

static double take_sum(void)
{
	double sum = 0;

	while (nr_blocks)
		sum += blocks[--nr_blocks].bytes;
	return sum;
}

/* The least, since now and then a call also gets a slab or a table for those that follow. */
static double least_in_trace(void)
{
	FILE *trace = fopen(TRACING "trace", "r");
	double least = 0, sum;
	char line[512];
	int marks = 0;

	CHECK(trace);
	while (fgets(line, sizeof(line), trace)) {
		if (!strstr(line, MARK)) {
			follow(line);
			continue;
		}
		sum = take_sum();
		if (++marks == 2 || (marks > 2 && sum < least))
			least = sum;
	}
	fclose(trace);
	take_sum();
	CHECK_EQ(marks, MEMORY_SAMPLES + 1);
	return least;
}

double kernel_bytes(void (*call)(int index))
{
	int marker = open(TRACING "trace_marker", O_WRONLY);

	CHECK(marker >= 0);
	enable_events();
	set(TRACING "trace", "");
	for (int i = 0; i <= MEMORY_SAMPLES; i++) {
		CHECK(write(marker, MARK, strlen(MARK)) > 0);
		if (i < MEMORY_SAMPLES)
			call(i);
	}
	set(TRACING "set_event", "");
	close(marker);
	return least_in_trace();
}
