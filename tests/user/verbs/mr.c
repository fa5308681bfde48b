// SPDX-License-Identifier: GPL-2.0
/* Memory regions: addresses, page sizes, re-registration and the locked-memory limit. */
#include <fcntl.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "lib/pages.h"

#define HUGE_BYTES	(2 * HUGE_PAGE)
/* Aligned more strongly than any page that the card can use. */
#define FAR_AWAY	(1ULL << 40)
#define PROBE_BYTES	(2 * KIB)

static void register_at(struct buffer *buffer, uint64_t iova)
{
	buffer->iova = iova;
	buffer->mr = keep(MR, ibv_reg_mr_iova2(dev.pd, buffer->data, buffer->len, iova,
					       ALL_RIGHTS));
}

/* Writes fresh bytes at @offset of the peer's buffer, which may be larger than ours. */
static void write_at(struct end *a, size_t offset, size_t len)
{
	struct ibv_send_wr *wr = request(a, IBV_WR_RDMA_WRITE, 0, len);

	scramble(a->buffer, 0, len);
	wr->wr.rdma.remote_addr += offset;
	post_and_wait(a, wr);
	post_and_wait(a, request(a, IBV_WR_RDMA_READ, 0, 0));
	expect_bytes(a->peer->buffer, offset, a->buffer->data, len);
}

TEST(mr_may_begin_and_end_anywhere_in_a_page)
{
	const size_t page = dev.page_size;
	const size_t ranges[][2] = {
		{ 0, 1 }, { page - 1, 1 }, { page - 1, 2 }, { 0, page }, { 1, page },
		{ page - 1, page + 2 },
	};
	struct end *a = pair_connected(SHAPE(.buffer_len = 2 * page));

	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		uint8_t *start = pages_new(5 * page) + page + ranges[i][0];

		step("%zu bytes at offset %zu", ranges[i][1], ranges[i][0]);
		a->peer->buffer = buffer_at(start, ranges[i][1]);
		register_at(a->peer->buffer, (uintptr_t)start);
		rdma(a, IBV_WR_RDMA_WRITE, 0, ranges[i][1]);
		rdma(a, IBV_WR_RDMA_READ, 0, ranges[i][1]);
	}
}

TEST(mr_answers_to_its_iova_and_not_to_its_address)
{
	struct end *a = pair_connected(SHAPE());
	struct buffer *buffer = a->peer->buffer;

	destroy(buffer->mr);
	register_at(buffer, buffer->iova + FAR_AWAY);
	rdma(a, IBV_WR_RDMA_WRITE, 1, 6 * KIB);
	send_message(a, 6 * KIB);
	buffer->iova = (uintptr_t)buffer->data;
	post_and_fail(a, request(a, IBV_WR_RDMA_WRITE, 0, 1), IBV_WC_REM_ACCESS_ERR);
}

TEST(mr_of_read_only_memory_can_be_sent_but_not_written)
{
	struct end *a = pair_connected(SHAPE());
	uint8_t *pages = pages_new(dev.page_size);
	struct buffer *buffer = buffer_at(pages + GUARD_BYTES, KIB);

	CHECK_EQ(mprotect(pages, dev.page_size, PROT_READ), 0);
	CHECK(!ibv_reg_mr(dev.pd, buffer->data, KIB, IBV_ACCESS_LOCAL_WRITE));
	buffer->mr = keep(MR, ibv_reg_mr(dev.pd, buffer->data, KIB, 0));
	a->buffer = buffer;
	post_and_wait(a, request(a, IBV_WR_RDMA_WRITE, 0, KIB));
	post_and_wait(a, request(a, IBV_WR_RDMA_READ, 0, 0));
	expect_copy(a->peer->buffer, buffer, 0, KIB);
}

TEST(mr_of_a_shared_file_mapping_may_be_read_only)
{
	int fd = open("/proc/self/exe", O_RDONLY);
	void *file = mmap(NULL, dev.page_size, PROT_READ, MAP_SHARED, fd, 0);
	struct end *a = pair_connected(SHAPE());
	struct ibv_send_wr *wr = request(a, IBV_WR_RDMA_READ, 0, KIB);

	CHECK(file != MAP_FAILED);
	wr->wr.rdma.remote_addr = (uintptr_t)file;
	wr->wr.rdma.rkey = ((struct ibv_mr *)keep(MR, ibv_reg_mr(dev.pd, file, KIB,
								 IBV_ACCESS_REMOTE_READ)))->rkey;
	post_and_wait(a, wr);
	expect_bytes(a->buffer, 0, file, KIB);
}

TEST(mr_of_no_bytes_is_taken_and_gives_access_to_none)
{
	struct end *a = pair_connected(SHAPE());
	struct buffer *buffer = a->peer->buffer;

	destroy(buffer->mr);
	buffer->mr = keep(MR, ibv_reg_mr(dev.pd, buffer->data + 5, 0, ALL_RIGHTS));
	post_and_fail(a, request(a, IBV_WR_RDMA_WRITE, 5, 1), IBV_WC_REM_ACCESS_ERR);
}

static long own_huge_page_kib(void)
{
	FILE *usage = fopen("/proc/self/smaps_rollup", "r");
	char line[256];
	long kib = -1;

	CHECK(usage);
	while (kib < 0 && fgets(line, sizeof(line), usage))
		if (!strncmp(line, "AnonHugePages:", strlen("AnonHugePages:")))
			kib = atol(line + strlen("AnonHugePages:"));
	fclose(usage);
	return kib;
}

/* Returns the KiB of huge pages that untouched memory has once it is registered and filled. */
static long huge_page_kib_after_registering(int access)
{
	uint8_t *pages = mmap(NULL, 2 * HUGE_PAGE, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	long before = own_huge_page_kib();

	CHECK(pages != MAP_FAILED);
	pages += -(uintptr_t)pages % HUGE_PAGE;
	madvise(pages, HUGE_PAGE, MADV_HUGEPAGE);
	keep(MR, ibv_reg_mr(dev.pd, pages, HUGE_PAGE, access));
	memset(pages, 1, HUGE_PAGE);
	return own_huge_page_kib() - before;
}

TEST(mr_that_is_read_only_leaves_untouched_memory_its_huge_pages)
{
	if (huge_page_kib_after_registering(ALL_RIGHTS) < (long)(HUGE_PAGE / KIB))
		skip("the kernel gives no transparent huge pages");
	CHECK_EQ(huge_page_kib_after_registering(0), HUGE_PAGE / KIB);
}

TEST(mr_with_bad_memory_or_rights_is_refused)
{
	uint8_t *pages = pages_new(2 * dev.page_size);

	CHECK_EQ(munmap(pages + dev.page_size, dev.page_size), 0);
	CHECK(!ibv_reg_mr(dev.pd, pages, dev.page_size + 1, ALL_RIGHTS));
	CHECK(!ibv_reg_mr(dev.pd, pages, SIZE_MAX, ALL_RIGHTS));
	CHECK(!ibv_reg_mr(dev.pd, pages, KIB, IBV_ACCESS_REMOTE_WRITE));
	CHECK(!ibv_reg_mr(dev.pd, pages, KIB, ALL_RIGHTS | IBV_ACCESS_ON_DEMAND));
	keep(MR, ibv_reg_mr(dev.pd, pages, KIB, ALL_RIGHTS | IBV_ACCESS_RELAXED_ORDERING));
	CHECK_EQ(ibv_dealloc_pd(dev.pd), EBUSY);
}

/* The region begins a little into the first huge page, and ends a little before the last. */
static void write_into_huge_pages(const uint64_t *displacements, size_t count)
{
	const size_t lead = 3 * dev.page_size + GUARD_BYTES, len = HUGE_BYTES - 2 * lead;
	struct buffer *buffer = buffer_at(huge_pages_new(HUGE_BYTES) + lead, len);
	struct end *a = pair_connected(SHAPE());

	a->peer->buffer = buffer;
	for (size_t i = 0; i < count; i++) {
		step("IOVA %#llx past the address", (unsigned long long)displacements[i]);
		register_at(buffer, (uintptr_t)buffer->data + displacements[i]);
		write_at(a, 0, PROBE_BYTES);
		write_at(a, HUGE_PAGE - lead - PROBE_BYTES / 2, PROBE_BYTES);
		write_at(a, len - PROBE_BYTES, PROBE_BYTES);
		for (int probe = 0; probe < 8; probe++)
			write_at(a, random_below(len - PROBE_BYTES), PROBE_BYTES);
		verify(buffer);
		destroy(buffer->mr);
	}
}

TEST(mr_on_huge_pages_puts_bytes_where_the_iova_says)
{
	static const uint64_t displacements[] = { 0, FAR_AWAY };

	write_into_huge_pages(displacements, ARRAY_SIZE(displacements));
}

/* mlx4_ib picks the page size by the address alone. */
TEST(strict_mr_on_huge_pages_may_have_an_iova_of_another_alignment)
{
	const uint64_t displacements[] = { dev.page_size, 64 * KIB, MIB, HUGE_PAGE };

	write_into_huge_pages(displacements, ARRAY_SIZE(displacements));
}

/* CAP_IPC_LOCK lifts the limit. A context serves only the credentials that opened it. */
static void limit_locked_memory(size_t bytes)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { };
	struct rlimit limit = { bytes, bytes };

	session_close();
	CHECK_EQ(setrlimit(RLIMIT_MEMLOCK, &limit), 0);
	CHECK_EQ(syscall(SYS_capset, &header, none), 0);
	session_open();
}

TEST(mr_past_the_locked_memory_limit_is_refused_and_pins_nothing)
{
	const size_t limit = 16 * dev.page_size;
	void *pages = pages_new(2 * limit);

	limit_locked_memory(limit);
	CHECK(!ibv_reg_mr(dev.pd, pages, limit + 1, ALL_RIGHTS));
	CHECK_EQ(errno, ENOMEM);
	CHECK_EQ(own_pinned_kib(), 0);
	destroy(keep(MR, ibv_reg_mr(dev.pd, pages, limit, ALL_RIGHTS)));
	CHECK_EQ(own_pinned_kib(), 0);
}

TEST(rereg_moves_a_region_to_other_memory)
{
	struct end *a = pair_connected(SHAPE(.buffer_len = 40 * KIB));
	struct buffer *old = buffer_new(dev.pd, KIB, ALL_RIGHTS);
	struct buffer *new = buffer_at(pages_new(48 * KIB) + KIB + 1, 40 * KIB);

	CHECK_EQ(ibv_rereg_mr(old->mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, new->data,
			      new->len, 0), 0);
	new->mr = old->mr;
	a->peer->buffer = new;
	rdma(a, IBV_WR_RDMA_WRITE, 0, new->len);
	a->peer->buffer = old;
	post_and_fail(a, request(a, IBV_WR_RDMA_WRITE, 0, 1), IBV_WC_REM_ACCESS_ERR);
}

/* The peer's buffer is an MR of 5 MiB, and 8 MiB may be locked. */
static struct end *pair_near_the_locked_memory_limit(void)
{
	struct end *a;

	limit_locked_memory(8 * MIB);
	a = pair_connected(SHAPE());
	a->peer->buffer = buffer_new(dev.pd, 5 * MIB, ALL_RIGHTS);
	return a;
}

static int move_region(struct ibv_mr *mr, void *address, size_t len)
{
	return ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, address, len, 0);
}

TEST(rereg_needs_locked_memory_only_for_the_new_range)
{
	struct end *a = pair_near_the_locked_memory_limit();
	struct buffer *new = buffer_at(pages_new(5 * MIB + 2 * KIB) + KIB, 5 * MIB);

	new->mr = a->peer->buffer->mr;
	CHECK_EQ(move_region(new->mr, new->data, new->len), 0);
	a->peer->buffer = new;
	write_at(a, new->len - PROBE_BYTES, PROBE_BYTES);
}

TEST(strict_rereg_that_fails_near_the_locked_memory_limit_keeps_the_region)
{
	struct end *a = pair_near_the_locked_memory_limit();
	uint8_t *pages = mmap(NULL, 9 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			      -1, 0);

	CHECK(move_region(a->peer->buffer->mr, pages, 9 * MIB));
	CHECK_EQ(munmap(pages + 4 * MIB, MIB), 0);
	CHECK(move_region(a->peer->buffer->mr, pages, 5 * MIB));
	write_at(a, 5 * MIB - PROBE_BYTES, PROBE_BYTES);
}

TEST(rereg_gives_and_takes_rights)
{
	struct end *a = pair_connected(SHAPE());
	struct buffer *buffer = buffer_new(dev.pd, KIB, IBV_ACCESS_LOCAL_WRITE);

	a->peer->buffer = buffer;
	CHECK_EQ(ibv_rereg_mr(buffer->mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0,
			      ALL_RIGHTS), 0);
	rdma(a, IBV_WR_RDMA_WRITE, 0, KIB);
	CHECK_EQ(ibv_rereg_mr(buffer->mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0,
			      ALL_RIGHTS & ~IBV_ACCESS_REMOTE_WRITE), 0);
	rdma(a, IBV_WR_RDMA_READ, 0, KIB);
	scramble(a->buffer, 0, KIB);
	post_and_fail(a, request(a, IBV_WR_RDMA_WRITE, 0, KIB), IBV_WC_REM_ACCESS_ERR);
}

TEST(rereg_moves_a_region_to_another_pd)
{
	struct ibv_pd *pd = pd_new();
	struct end *old = pair_connected(SHAPE()), *new = pair_connected(SHAPE(.pd = pd));
	struct buffer *buffer = old->peer->buffer;

	CHECK_EQ(ibv_rereg_mr(buffer->mr, IBV_REREG_MR_CHANGE_PD, pd, NULL, 0, 0), 0);
	new->peer->buffer = buffer;
	rdma(new, IBV_WR_RDMA_WRITE, 0, KIB);
	post_and_fail(old, request(old, IBV_WR_RDMA_WRITE, 0, KIB), IBV_WC_REM_ACCESS_ERR);
}

TEST(rereg_cannot_make_read_only_memory_writable)
{
	void *page = pages_new(dev.page_size);
	struct ibv_mr *mr;

	CHECK_EQ(mprotect(page, dev.page_size, PROT_READ), 0);
	mr = keep(MR, ibv_reg_mr(dev.pd, page, KIB, 0));
	CHECK_EQ(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, ALL_RIGHTS),
		 IBV_REREG_MR_ERR_CMD);
}

TEST(rereg_that_fails_half_way_releases_the_memory_once)
{
	struct buffer *buffer = buffer_new(dev.pd, 16 * KIB, ALL_RIGHTS);
	void *forbidden = pages_new(dev.page_size);

	CHECK(own_pinned_kib() > 0);
	CHECK_EQ(mprotect(forbidden, dev.page_size, PROT_NONE), 0);
	CHECK_EQ(ibv_rereg_mr(buffer->mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, forbidden, KIB, 0),
		 IBV_REREG_MR_ERR_CMD);
	destroy(buffer->mr);
	CHECK_EQ(own_pinned_kib(), 0);
}
