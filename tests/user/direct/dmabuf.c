// SPDX-License-Identifier: GPL-2.0
/* MRs on a dma-buf, of udmabuf and of the system DMA heap. */
#include <fcntl.h>
#include <linux/dma-heap.h>
#include <linux/udmabuf.h>
#include <rdma/ib_user_verbs.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "lib/uverbs.h"
#include "taken.h"

/* The heap gives 1 MiB in one piece, then 64 KiB, then single pages. */
#define DMABUF_BYTES	(MIB + 80 * KIB)
#define FAR_AWAY	(1ULL << 40)
#define PROBE_BYTES	(6 * KIB)

struct dmabuf {
	int fd;
	uint8_t *map;
};

static struct dmabuf mapped(int fd, int mappable)
{
	struct dmabuf dmabuf = {
		fd, mmap(NULL, DMABUF_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, mappable, 0),
	};

	CHECK(fd >= 0 && dmabuf.map != MAP_FAILED);
	return dmabuf;
}

/* The mapping is of the memfd, and so keeps no reference on the dma-buf. */
static struct dmabuf udmabuf_new(void)
{
	int device = open("/dev/udmabuf", O_RDWR), memfd = memfd_create("test", MFD_ALLOW_SEALING);
	struct udmabuf_create create = { .memfd = memfd, .size = DMABUF_BYTES };
	struct dmabuf dmabuf;

	CHECK(device >= 0 && memfd >= 0);
	CHECK_EQ(ftruncate(memfd, DMABUF_BYTES), 0);
	CHECK_EQ(fcntl(memfd, F_ADD_SEALS, F_SEAL_SHRINK), 0);
	dmabuf = mapped(ioctl(device, UDMABUF_CREATE, &create), memfd);
	close(memfd);
	close(device);
	return dmabuf;
}

static struct dmabuf heap_buffer_new(void)
{
	struct dma_heap_allocation_data request = { .len = DMABUF_BYTES, .fd_flags = O_RDWR };
	int heap = open("/dev/dma_heap/system", O_RDONLY);

	CHECK(heap >= 0);
	CHECK_EQ(ioctl(heap, DMA_HEAP_IOCTL_ALLOC, &request), 0);
	close(heap);
	return mapped(request.fd, request.fd);
}

typedef struct ibv_mr *register_fn(struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t iova,
				   int fd, int access);

static struct buffer *region_of(struct dmabuf dmabuf, size_t offset, size_t len, uint64_t iova,
				int access, register_fn *register_it)
{
	struct buffer *buffer = buffer_at(dmabuf.map + offset, len);

	buffer->iova = iova;
	buffer->mr = register_it(dev.pd, offset, len, iova, dmabuf.fd, access);
	if (!buffer->mr)
		fail("cannot register %zu bytes at %zu: %s", len, offset, strerror(errno));
	return buffer;
}

/* The whole region is written and read by its rkey, and then its start is sent by its lkey. */
static void use_region(struct buffer *region)
{
	struct end *a = pair_connected(SHAPE(.buffer_len = region->len + 1));

	a->peer->buffer = region;
	rdma(a, IBV_WR_RDMA_WRITE, 0, region->len);
	rdma(a, IBV_WR_RDMA_READ, 0, region->len);
	rdma(a->peer, IBV_WR_RDMA_WRITE, 0, MIN(region->len, PROBE_BYTES));
	post_and_fail(a, request(a, IBV_WR_RDMA_WRITE, region->len, 1), IBV_WC_REM_ACCESS_ERR);
}

static void use_ranges(struct dmabuf (*export)(void))
{
	const size_t page = dev.page_size;
	const struct { size_t offset, len; uint64_t iova; } ranges[] = {
		{ page, page, 0 },
		{ page - 1, 2, FAR_AWAY + page - 1 },
		{ 3 * page + 300, 5 * page, 300 },
		{ MIB - 5000, 75 * KIB, FAR_AWAY + MIB - 5000 },
		{ GUARD_BYTES, DMABUF_BYTES - 2 * GUARD_BYTES, FAR_AWAY + GUARD_BYTES },
		{ 512 * KIB, 256 * KIB, FAR_AWAY },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		struct buffer *region = region_of(export(), ranges[i].offset, ranges[i].len,
						  ranges[i].iova, ALL_RIGHTS, mlx4d_reg_dmabuf_mr);

		step("%zu bytes at offset %zu", ranges[i].len, ranges[i].offset);
		use_region(region);
		CHECK_EQ(mlx4d_dereg_dmabuf_mr(region->mr), 0);
	}
}

TEST(dmabuf_of_udmabuf_at_any_offset_and_iova)
{
	use_ranges(udmabuf_new);
}

TEST(dmabuf_of_a_heap_at_any_offset_and_iova)
{
	use_ranges(heap_buffer_new);
}

static int dmabufs_alive(void)
{
	FILE *list = fopen("/sys/kernel/debug/dma_buf/bufinfo", "r");
	char line[256];
	int count = -1;

	CHECK(list);
	while (fgets(line, sizeof(line), list) && sscanf(line, "Total %d objects", &count) != 1)
		;
	fclose(list);
	CHECK(count >= 0);
	return count;
}

TEST(dmabuf_outlives_its_descriptor_but_not_its_mr)
{
	int before = dmabufs_alive();
	struct dmabuf dmabuf = udmabuf_new();
	struct buffer *region = region_of(dmabuf, KIB, PROBE_BYTES, KIB, ALL_RIGHTS,
					  mlx4d_reg_dmabuf_mr);
	struct end *a = pair_connected(SHAPE());
	uint64_t deadline = wait_begin();
	struct ibv_send_wr *late;

	CHECK_EQ(close(dmabuf.fd), 0);
	use_region(region);
	CHECK_EQ(dmabufs_alive(), before + 1);

	a->peer->buffer = region;
	late = request(a, IBV_WR_RDMA_WRITE, 0, KIB);
	CHECK_EQ(mlx4d_dereg_dmabuf_mr(region->mr), 0);
	post_and_fail(a, late, IBV_WC_REM_ACCESS_ERR);
	while (dmabufs_alive() != before)
		wait_more(deadline, "the dma-buf to be freed");
}

TEST(dmabuf_keeps_to_its_access_rights)
{
	struct buffer *region = region_of(udmabuf_new(), KIB, KIB, KIB, IBV_ACCESS_REMOTE_READ |
					  IBV_ACCESS_RELAXED_ORDERING, mlx4d_reg_dmabuf_mr);
	struct end *a = pair_connected(SHAPE());

	a->peer->buffer = region;
	rdma(a, IBV_WR_RDMA_READ, 0, KIB);
	post_and_fail(a, request(a, IBV_WR_RDMA_WRITE, 0, KIB), IBV_WC_REM_ACCESS_ERR);
	CHECK_EQ(mlx4d_dereg_dmabuf_mr(region->mr), 0);
}

static void expect_no_mr(uint64_t offset, size_t len, uint64_t iova, int fd, int access, int error)
{
	step("%zu bytes at %#lx as %#lx, of descriptor %d", len, offset, iova, fd);
	expect_refusal(!mlx4d_reg_dmabuf_mr(dev.pd, offset, len, iova, fd, access), error,
		       "cannot register the dma-buf");
}

TEST(dmabuf_refuses_bad_ranges_and_descriptors)
{
	int fd = udmabuf_new().fd;

	expect_no_mr(0, KIB, 0, -1, 0, EBADF);
	expect_no_mr(0, KIB, 0, dev.context->async_fd, 0, EINVAL);
	expect_no_mr(0, 0, 0, fd, 0, EINVAL);
	expect_no_mr(0, DMABUF_BYTES + 1, 0, fd, 0, EINVAL);
	expect_no_mr(DMABUF_BYTES, 1, 0, fd, 0, EINVAL);
	expect_no_mr(-dev.page_size, 2 * dev.page_size, 0, fd, 0, EINVAL);
	expect_no_mr(0, 2 * dev.page_size, -dev.page_size, fd, 0, EINVAL);
	expect_no_mr(0, KIB, 1, fd, 0, EINVAL);
	expect_no_mr(0, KIB, 0, fd, IBV_ACCESS_REMOTE_WRITE, EINVAL);
	expect_refusal(mlx4d_dereg_dmabuf_mr(buffer_new(dev.pd, KIB, 0)->mr), EINVAL, "not from");
}

/* libibverbs would refuse it too, so this goes straight to the kernel. */
TEST(dmabuf_cannot_be_registered_again)
{
	struct buffer *region = region_of(udmabuf_new(), KIB, KIB, KIB, ALL_RIGHTS,
					  mlx4d_reg_dmabuf_mr);
	uint64_t page = (uintptr_t)pages_new(dev.page_size), message[16];

	for (uint32_t flags = 1; flags <= IBV_REREG_MR_FLAGS_SUPPORTED; flags++) {
		struct ib_uverbs_rereg_mr request = {
			.mr_handle = region->mr->handle, .flags = flags,
			.pd_handle = dev.pd->handle, .start = page, .hca_va = page, .length = KIB,
		};
		struct ib_uverbs_rereg_mr_resp reply;
		const struct uverbs_command command = {
			.number = IB_USER_VERBS_CMD_REREG_MR, .core = &request,
			.core_len = sizeof(request), .response = (uintptr_t)&reply,
			.core_reply_len = sizeof(reply),
		};

		CHECK_EQ(write(dev.context->cmd_fd, message, uverbs_encode(message, &command)), -1);
		CHECK_EQ(errno, EOPNOTSUPP);
	}
	use_region(region);
	CHECK_EQ(mlx4d_dereg_dmabuf_mr(region->mr), 0);
}

/* Run it through "mlx4-rdma run". The fixture's own MRs show that those still reach libibverbs. */
TEST(preloaded_shim_gives_libibverbs_the_verb)
{
	struct buffer *region = region_of(udmabuf_new(), KIB, PROBE_BYTES, FAR_AWAY + KIB,
					  ALL_RIGHTS, ibv_reg_dmabuf_mr);
	struct ibv_mr *plain = buffer_new(dev.pd, KIB, 0)->mr;

	CHECK(region->mr->pd == dev.pd && region->mr->length == PROBE_BYTES);
	CHECK_EQ(ibv_rereg_mr(region->mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, 0),
		 IBV_REREG_MR_ERR_INPUT);
	CHECK_EQ(ibv_rereg_mr(plain, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, ALL_RIGHTS), 0);
	use_region(region);
	CHECK_EQ(ibv_dereg_mr(region->mr), 0);
}

/* So does UCX ask whether the verb exists. */
TEST(preloaded_probe_gets_ebadf)
{
	CHECK(!ibv_reg_dmabuf_mr(dev.pd, 0, dev.page_size, 0, -1, ALL_RIGHTS));
	CHECK_EQ(errno, EBADF);
}

TEST(intree_has_no_dmabuf_and_the_library_says_so)
{
	expect_refusal(!mlx4d_reg_dmabuf_mr(dev.pd, 0, KIB, 0, udmabuf_new().fd, 0), EOPNOTSUPP,
		       "cannot register a dma-buf; mlx4_rdma can");
	CHECK(!ibv_reg_dmabuf_mr(dev.pd, 0, dev.page_size, 0, -1, ALL_RIGHTS));
	CHECK_EQ(errno, EOPNOTSUPP);
}
