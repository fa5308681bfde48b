// SPDX-License-Identifier: GPL-2.0
/* Contexts, domains, address handles, regions and windows. */
#include <fcntl.h>
#include <sys/mman.h>

#include "lib/model.h"
#include "sweep.h"

#define RANGE		(16 * KIB)
#define HUGE_PAGE	(2 * MIB)
/* In small pages this takes half a chunk of ICM. A larger MR would leave its ICM pinned. */
#define WIDE_RANGE	(34 * MIB)

static struct ibv_context *context;
static struct end *end;
static void *memory;
static size_t length;

static int open_device(void)
{
	context = ibv_open_device(dev.device);
	return context ? 0 : errno ?: EIO;
}

static void close_device(void)
{
	CHECK_EQ(ibv_close_device(context), 0);
}

SWEEP_WITHOUT_COMMANDS(in_open_device, ANY_LINK)
{
	sweep(fault, TRIAL(.attempt = open_device, .undo = close_device));
}

static void *create_pd(void)
{
	return ibv_alloc_pd(dev.context);
}

SWEEP_WITHOUT_COMMANDS(in_alloc_pd, ANY_LINK)
{
	sweep_creation(fault, PD, create_pd, NULL);
}

static void *create_xrcd(void)
{
	struct ibv_xrcd_init_attr attr = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = -1,
		.oflags = O_CREAT,
	};

	return ibv_open_xrcd(dev.context, &attr);
}

SWEEP(in_open_xrcd, ANY_LINK)
{
	sweep_creation(fault, XRCD, create_xrcd, NULL);
}

static void *create_window(void)
{
	return ibv_alloc_mw(dev.pd, IBV_MW_TYPE_1);
}

SWEEP(in_alloc_mw, ANY_LINK)
{
	sweep_creation(fault, MW, create_window, NULL);
}

/* Takes the room in the chunks that are mapped, so that the next wide MR needs MAP_ICM. */
static void fill_mapped_mtts(void)
{
	for (;;) {
		long before = atol(model_ask("counter command.MAP_ICM"));
		void *pages = pages_new(length), *mr;

		madvise(pages, length, MADV_NOHUGEPAGE);
		mr = keep(MR, ibv_reg_mr(dev.pd, pages, length, ALL_RIGHTS));
		if (atol(model_ask("counter command.MAP_ICM")) != before) {
			destroy(mr);
			return;
		}
	}
}

/* Only commands get the wide range: pinning it takes hundreds of like allocations. */
static void choose_memory(enum fault fault)
{
	char *pages;

	end = pair_connected(SHAPE());
	length = fault == COMMAND ? WIDE_RANGE : RANGE;
	pages = pages_new(length + 2 * HUGE_PAGE);
	madvise(pages, length + 2 * HUGE_PAGE, MADV_HUGEPAGE);
	memory = pages + HUGE_PAGE - (uintptr_t)pages % HUGE_PAGE;
	if (fault == COMMAND)
		fill_mapped_mtts();
}

/* Writes from the other end to the last bytes of @mr, which starts at @iova. */
static void write_through(struct ibv_mr *mr, uint64_t iova)
{
	struct ibv_send_wr *wr = request(end, IBV_WR_RDMA_WRITE, 0, KIB);
	size_t offset = mr->length - KIB;

	scramble(end->buffer, 0, KIB);
	wr->wr.rdma.rkey = mr->rkey;
	wr->wr.rdma.remote_addr = iova + offset;
	post_and_wait(end, wr);
	CHECK(!memcmp((char *)mr->addr + offset, end->buffer->data, KIB));
}

/* An IOVA one page off keeps the card from using huge pages. */
static void *create_region(void)
{
	return ibv_reg_mr_iova(dev.pd, memory, length, dev.page_size, ALL_RIGHTS);
}

static void prove_region(void)
{
	write_through(made, dev.page_size);
}

SWEEP(in_reg_mr, ANY_LINK)
{
	choose_memory(fault);
	sweep_creation(fault, MR, create_region, prove_region);
}

static struct ibv_mr *region;
static void *first_home;

static int move_region(void *address, size_t bytes)
{
	return ibv_rereg_mr(region, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, address, bytes, 0) ?
	       errno : 0;
}

static int move_away(void)
{
	return move_region(memory, length);
}

static void move_back(void)
{
	CHECK_EQ(move_region(first_home, RANGE), 0);
}

static void region_takes_writes(void)
{
	write_through(region, (uintptr_t)region->addr);
}

static bool frame_and_address_differ_in_parity(const void *page)
{
	uint64_t number = (uintptr_t)page / dev.page_size, entry;
	int fd = open("/proc/self/pagemap", O_RDONLY);

	CHECK_EQ(pread(fd, &entry, sizeof(entry), number * sizeof(entry)), sizeof(entry));
	close(fd);
	return (entry ^ number) & 1;
}

/*
 * A re-registered MR's IOVA is its address, so the physical layout must rule out larger MTT
 * pages. Base pages may be contiguous by chance, but an odd frame at an even address is part of
 * no larger page. Mapping one page twice would do too, but DMA debugging objects to that.
 */
static void force_base_page_mtts(void)
{
	int fd = memfd_create("pages", 0);
	size_t offset = 0;

	CHECK(fd >= 0);
	do {
		CHECK(offset < 64 * MIB);
		CHECK_EQ(ftruncate(fd, offset + dev.page_size), 0);
		CHECK(mmap(memory, dev.page_size, PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_FIXED | MAP_POPULATE, fd, offset) != MAP_FAILED);
		offset += dev.page_size;
	} while (!frame_and_address_differ_in_parity(memory));
	close(fd);
}

SWEEP(in_rereg_mr, ANY_LINK)
{
	choose_memory(fault);
	force_base_page_mtts();
	first_home = pages_new(RANGE);
	region = keep(MR, ibv_reg_mr(dev.pd, first_home, RANGE, ALL_RIGHTS));
	sweep(fault, TRIAL(.attempt = move_away, .undo = move_back, .prove = region_takes_writes,
			   .prove_unchanged = region_takes_writes));
}
