// SPDX-License-Identifier: GPL-2.0
/* The ICM that the driver keeps of a large MR after its deregistration. */
#include <sys/mman.h>

#include "lib/model.h"
#include "lib/pages.h"

/* Just over half as many pages as a chunk of ICM has MTTs, so that the MR takes a whole chunk */
#define LARGE		(64 * MIB + 64 * KIB)
#define PROBE_BYTES	(2 * KIB)
#define ROUNDS		3

static uint8_t *base_pages_new(size_t len)
{
	uint8_t *pages = pages_new(len);

	madvise(pages, len, MADV_NOHUGEPAGE);
	return pages;
}

static long count(const char *command)
{
	return atol(model_ask("counter command.%s", command));
}

/* Each round's MR is a page further on, so a stale MTT would put the bytes in the wrong page. */
static void use_large_mr(struct end *a, uint8_t *pages, size_t round)
{
	uint8_t *start = pages + round * dev.page_size;
	struct buffer *end_of_mr = buffer_at(start + LARGE - PROBE_BYTES, PROBE_BYTES);

	end_of_mr->mr = keep(MR, ibv_reg_mr(dev.pd, start, LARGE, ALL_RIGHTS));
	a->peer->buffer = end_of_mr;
	rdma(a, IBV_WR_RDMA_WRITE, 0, PROBE_BYTES);
}

TEST(mr_pin_spares_a_loop_the_mapping_of_icm)
{
	uint8_t *pages = base_pages_new(LARGE + MIB);
	struct end *a = pair_connected(SHAPE());
	long pinned = own_pinned_kib(), mapped = 0, unmapped = 0;
	struct ibv_send_wr *late = NULL;

	for (size_t round = 0; round <= ROUNDS; round++) {
		use_large_mr(a, pages, round);
		late = request(a, IBV_WR_RDMA_WRITE, 0, PROBE_BYTES);
		destroy(a->peer->buffer->mr);
		CHECK_EQ(own_pinned_kib(), pinned);
		if (!round) {
			mapped = count("MAP_ICM");
			unmapped = count("UNMAP_ICM");
		}
	}
	CHECK_EQ(count("MAP_ICM"), mapped);
	CHECK_EQ(count("UNMAP_ICM"), unmapped);
	post_and_fail(a, late, IBV_WC_REM_ACCESS_ERR);
}

/* The registration that fails has taken the pinned MTTs, and must free them. */
TEST(mr_pin_leaks_nothing_when_a_command_fails)
{
	uint8_t *pages = base_pages_new(LARGE + MIB);
	struct end *a = pair_connected(SHAPE());
	long unmapped;

	use_large_mr(a, pages, 0);
	destroy(a->peer->buffer->mr);
	unmapped = count("UNMAP_ICM");
	model_ask("command fail 1 SW2HW_MPT");
	CHECK(!ibv_reg_mr(dev.pd, pages, LARGE, ALL_RIGHTS));
	model_ask("command clear");
	CHECK_EQ(count("UNMAP_ICM"), unmapped + 1);
	use_large_mr(a, pages, 1);
}

TEST(mr_pin_does_not_take_an_mr_with_a_bound_mw)
{
	struct ibv_mr *mr = keep(MR, ibv_reg_mr(dev.pd, base_pages_new(LARGE), LARGE,
						IBV_ACCESS_MW_BIND));
	struct ibv_mw *mw = keep(MW, ibv_alloc_mw(dev.pd, IBV_MW_TYPE_1));
	struct end *a = pair_connected(SHAPE());
	struct ibv_send_wr *wr = request(a, IBV_WR_BIND_MW, 0, 0);
	struct ibv_mw_bind bind = {
		wr->wr_id, IBV_SEND_SIGNALED,
		{ mr, (uintptr_t)mr->addr, KIB, IBV_ACCESS_REMOTE_READ },
	};
	long commands;

	CHECK_EQ(ibv_bind_mw(a->qp, mw, &bind), 0);
	expect_sent(a, wr);
	commands = count("HW2SW_MPT");
	CHECK_EQ(ibv_dereg_mr(mr), EBUSY);
	CHECK_EQ(count("HW2SW_MPT"), commands + 1);
	destroy(mw);
	destroy(mr);
}

LONG_TEST(mr_pin_expires)
{
	uint64_t deadline;
	long unmapped;

	destroy(keep(MR, ibv_reg_mr(dev.pd, base_pages_new(LARGE), LARGE, ALL_RIGHTS)));
	unmapped = count("UNMAP_ICM");
	sleep(1);
	CHECK_EQ(count("UNMAP_ICM"), unmapped);
	for (deadline = wait_begin(); count("UNMAP_ICM") == unmapped; sleep(1))
		wait_more(deadline, "UNMAP_ICM");
}

/* The only free MTTs are the pinned ones, and they are of another size than is asked for. */
LONG_TEST(mr_pin_gives_way_when_mtts_run_out)
{
	uint8_t *pages = base_pages_new(2 * LARGE);
	struct ibv_mr *twice_as_large = keep(MR, ibv_reg_mr(dev.pd, pages, 2 * LARGE, ALL_RIGHTS));
	struct ibv_mr *mr;

	while ((mr = ibv_reg_mr(dev.pd, pages, LARGE, ALL_RIGHTS)))
		keep(MR, mr);
	CHECK_EQ(errno, ENOMEM);

	destroy(twice_as_large);
	for (int i = 0; i < 2; i++)
		keep(MR, ibv_reg_mr(dev.pd, pages, LARGE, ALL_RIGHTS));
}
