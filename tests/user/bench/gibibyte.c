// SPDX-License-Identifier: GPL-2.0
/* Registers a file of 1 GiB, which both drivers thus find in the same physical pages. */
#include <fcntl.h>
#include <sys/mman.h>

#include "measure.h"

#define GIB	(KIB * MIB)
#define ROUNDS	3

static void measure_file(const char *path, const char *making, const char *ending)
{
	double to_make[ROUNDS], to_end[ROUNDS];
	int fd = open(path, O_RDWR);
	struct meter meter;
	void *memory;

	CHECK(fd >= 0);
	memory = mmap(NULL, GIB, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd, 0);
	CHECK(memory != MAP_FAILED);
	/* The rows are about registering again and again, so the first time does not count. */
	destroy(keep(MR, ibv_reg_mr(dev.pd, memory, GIB, ALL_RIGHTS)));
	meter_start(&meter);
	for (int i = 0; i < ROUNDS; i++) {
		uint64_t start = thread_nanoseconds();
		struct ibv_mr *mr = ibv_reg_mr(dev.pd, memory, GIB, ALL_RIGHTS);

		to_make[i] = thread_nanoseconds() - start;
		CHECK(mr);
		start = thread_nanoseconds();
		CHECK_EQ(ibv_dereg_mr(mr), 0);
		to_end[i] = thread_nanoseconds() - start;
	}
	meter_stop(&meter, NULL, ROUNDS);
	figure(making, "instructions", median(to_make, ROUNDS));
	figure(ending, "instructions", median(to_end, ROUNDS));
	figure(ending, "commands of both", meter.commands);
}

LONG_TEST(small_pages)
{
	measure_file("/mnt/small/file", "register 1 GiB, small pages",
		     "deregister 1 GiB, small pages");
}

LONG_TEST(huge_pages)
{
	measure_file("/mnt/huge/file", "register 1 GiB, huge pages",
		     "deregister 1 GiB, huge pages");
}
