// SPDX-License-Identifier: GPL-2.0
/*
 * An unprivileged user takes all that there is of one thing, and gets ENOMEM. A connection
 * that was there before goes on meanwhile, and afterwards all is to be had again.
 */
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>

#include "lib/pages.h"
#include "lib/raw.h"
#include "unprivileged.h"

/* The card has this many of nothing that is tested here. */
#define BEYOND_REASON	(1 << 21)
/* What the kernel and the subnet manager may hold */
#define HELD_BY_OTHERS	512

static struct end *bystander;
static int (*take_one)(void);
static int advertised;
static void (*when_exhausted)(void);
static int to_owner[2], to_other_user[2];

static void take_all(void)
{
	int count = 0, error;
	char token = 0;

	while (!(error = take_one()))
		CHECK(++count < BEYOND_REASON);
	printf("# %d were to be had\n", count);
	CHECK_EQ(error, ENOMEM);
	CHECK(count > 0 && count >= advertised - HELD_BY_OTHERS);
	if (when_exhausted)
		when_exhausted();

	CHECK_EQ(write(to_owner[1], &token, 1), 1);
	CHECK_EQ(read(to_other_user[0], &token, 1), 1);
	/* The kernel takes it all back. */
	_exit(EXIT_SUCCESS);
}

static void *watch_bystander(void *unused)
{
	char token;

	CHECK_EQ(read(to_owner[0], &token, 1), 1);
	step("the bystander");
	send_message(bystander, KIB);
	reconnect(bystander);
	rdma(bystander, IBV_WR_RDMA_READ, 0, KIB);
	CHECK_EQ(write(to_other_user[1], &token, 1), 1);
	return unused;
}

static void exhaust(int (*take)(void), int limit)
{
	pthread_t watcher;

	take_one = take;
	advertised = limit;
	bystander = pair_connected(SHAPE());
	CHECK(!pipe(to_owner) && !pipe(to_other_user));
	CHECK_EQ(pthread_create(&watcher, NULL, watch_bystander, NULL), 0);
	run_unprivileged(take_all);
	CHECK_EQ(pthread_join(watcher, NULL), 0);

	step("afterwards");
	raw_new();
	send_message(pair_connected(SHAPE()), KIB);
}

static int take_a_context(void)
{
	char path[PATH_MAX];
	struct raw raw = { };

	snprintf(path, sizeof(path), "/dev/infiniband/%s", dev.device->dev_name);
	raw.fd = open(path, O_RDWR);
	CHECK(raw.fd >= 0);
	return raw_get_context(&raw);
}

/* Someone may just have used up the log's burst, so @take is repeated until the line comes. */
static void expect_log_line(int (*take)(void), const char *cause, const char *remedy)
{
	uint64_t deadline = wait_begin();

	log_count("", "");
	do {
		wait_more(deadline, cause);
		CHECK_EQ(take(), ENOMEM);
	} while (!log_count(cause, remedy));
}

static int take_and_close_a_context(void)
{
	struct ibv_context *context = ibv_open_device(dev.device);

	return context ? ibv_close_device(context) : ENOMEM;
}

static void check_the_refusal_for_want_of_uars(void)
{
	expect_log_line(take_and_close_a_context, "out of UARs", "close some");
}

TEST(exhausting_doorbell_pages_harms_nobody)
{
	log_open();
	when_exhausted = check_the_refusal_for_want_of_uars;
	exhaust(take_a_context, 0);
}

/*
 * Registers @pages of a huge page, under an IOVA that allows only small ones.
 * No two regions begin on one page, which a kernel that debugs DMA would report.
 */
static int register_pages(size_t pages)
{
	static size_t starts_left;
	static uint8_t *huge;
	uint8_t *start;

	if (!starts_left) {
		huge = huge_pages_new(HUGE_PAGE);
		starts_left = HUGE_PAGE / dev.page_size / 2;
	}
	start = huge + --starts_left * dev.page_size;
	return ibv_reg_mr_iova2(dev.pd, start, pages * dev.page_size,
				(uintptr_t)start + dev.page_size, ALL_RIGHTS) ? 0 : errno;
}

static struct ibv_mr *one_page;

/* MTTs come in powers of two, so one page past the half takes the whole. */
static int take_mtts(void)
{
	static int halvings;
	int error;

	if (!one_page)
		one_page = keep(MR, ibv_reg_mr(dev.pd, pages_new(KIB), KIB, ALL_RIGHTS));
	for (;; halvings++) {
		size_t half = HUGE_PAGE / dev.page_size / 2 >> halvings;

		error = register_pages(half + 1);
		if (error != ENOMEM || !half)
			return error;
	}
}

static int take_one_mtt(void)
{
	return register_pages(1);
}

static int take_a_small_cq(void)
{
	return ibv_create_cq(dev.context, 1, NULL, NULL, 0) ? 0 : errno;
}

static void check_the_refusal_for_want_of_mtts(void)
{
	/* The table has 2^20 MTTs, in a guest of 2 GiB. */
	const char *remedy = "log_mtts_per_seg=1 ";
	long pinned = own_pinned_kib();

	expect_log_line(take_one_mtt, "out of MTTs", remedy);
	expect_log_line(take_a_small_cq, "out of MTTs", remedy);
	CHECK_EQ(own_pinned_kib(), pinned);

	step("re-registration in the MR's own MTT");
	CHECK_EQ(ibv_rereg_mr(one_page, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, pages_new(KIB),
			      KIB, 0), 0);
}

TEST(exhausting_mtts_harms_nobody_and_is_logged)
{
	log_open();
	when_exhausted = check_the_refusal_for_want_of_mtts;
	exhaust(take_mtts, 0);
}

/* The queues that follow share a page of the unprivileged user's for their rings, and never run. */
static struct raw *raw_once(void)
{
	static struct raw *raw;

	raw = raw ?: raw_new();
	raw->reuses_ring = true;
	return raw;
}

static int take_a_cq(void)
{
	return raw_create_cq(raw_once(), 1);
}

LONG_TEST(exhausting_cqs_harms_nobody)
{
	exhaust(take_a_cq, dev.attr.max_cq);
}

static int take_an_srq(void)
{
	return raw_create_srq(raw_once(), 1, 1);
}

LONG_TEST(exhausting_srqs_harms_nobody)
{
	exhaust(take_an_srq, dev.attr.max_srq);
}

static int take_a_qp(void)
{
	struct raw_qp qp = raw_qp_request(raw_once());

	qp.driver.log_sq_bb_count = 0;
	return raw_create_qp(raw_once(), &qp);
}

LONG_TEST(exhausting_qps_harms_nobody)
{
	exhaust(take_a_qp, dev.attr.max_qp);
}

static int take_a_region(void)
{
	static uint8_t byte;

	return ibv_reg_mr(dev.pd, &byte, 1, IBV_ACCESS_LOCAL_WRITE) ? 0 : errno;
}

static void check_the_refusal_for_want_of_mpts(void)
{
	expect_log_line(take_a_region, "out of MPTs", "fewer");
}

LONG_TEST(exhausting_regions_harms_nobody)
{
	log_open();
	when_exhausted = check_the_refusal_for_want_of_mpts;
	exhaust(take_a_region, dev.attr.max_mr);
}
