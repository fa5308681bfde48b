// SPDX-License-Identifier: GPL-2.0
/* The pages that a context may map. */
#include <sys/mman.h>

#include "lib/raw.h"

static bool can_map(off_t page, size_t pages, int protection, int sharing)
{
	size_t len = pages * dev.page_size;
	void *at = mmap(NULL, len, protection, sharing, dev.context->cmd_fd, page * dev.page_size);

	if (at == MAP_FAILED)
		return false;
	CHECK_EQ(munmap(at, len), 0);
	return true;
}

TEST(mmap_gives_the_doorbell_and_blueflame_pages_again)
{
	CHECK(can_map(DOORBELL_PAGE, 1, PROT_WRITE, MAP_SHARED));
	CHECK_EQ(can_map(BLUEFLAME_PAGE, 1, PROT_WRITE, MAP_SHARED),
		 raw_new()->context.bf_reg_size != 0);
	/* Unmapping the second mapping leaves the library's own alone. */
	send_with(pair_connected(SHAPE()), 16, IBV_SEND_INLINE);
}

TEST(mmap_of_the_wrong_size_is_refused)
{
	CHECK(!can_map(DOORBELL_PAGE, 2, PROT_WRITE, MAP_SHARED));
	CHECK(!can_map(BLUEFLAME_PAGE, 2, PROT_WRITE, MAP_SHARED));
	CHECK(!can_map(CLOCK_PAGE, 2, PROT_READ, MAP_SHARED));
}

TEST(mmap_at_the_wrong_offset_is_refused)
{
	/* The last two become valid pages if cut to 8 or 32 bits. */
	static const off_t pages[] = { 2, 4, 5, 0x100, 0x100000001 };

	for (size_t i = 0; i < ARRAY_SIZE(pages); i++) {
		step("page %#llx", (long long)pages[i]);
		CHECK(!can_map(pages[i], 1, PROT_READ, MAP_SHARED));
	}
}

TEST(mmap_that_is_private_is_refused)
{
	CHECK(!can_map(DOORBELL_PAGE, 1, PROT_WRITE, MAP_PRIVATE));
	CHECK(!can_map(BLUEFLAME_PAGE, 1, PROT_WRITE, MAP_PRIVATE));
}

TEST(strict_mmap_never_lets_a_program_write_the_clock_page)
{
	void *clock;

	require_clock();
	CHECK(!can_map(CLOCK_PAGE, 1, PROT_READ | PROT_WRITE, MAP_SHARED));
	clock = mmap(NULL, dev.page_size, PROT_READ, MAP_SHARED, dev.context->cmd_fd,
		     CLOCK_PAGE * dev.page_size);
	CHECK(clock != MAP_FAILED);
	CHECK(mprotect(clock, dev.page_size, PROT_READ | PROT_WRITE));
}
