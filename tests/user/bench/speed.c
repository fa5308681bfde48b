// SPDX-License-Identifier: GPL-2.0
/* Loopback by the clock, on any device: for the model beside soft-RoCE. */
#include <sched.h>
#include <time.h>

#include "measure.h"

#define MESSAGE		(64 * KIB)
#define WINDOW		16
#define SECONDS		3.0

static double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

/* Spins, but gives way: soft-RoCE does its work in a thread on this CPU. */
static void complete(struct ibv_cq *cq)
{
	struct ibv_wc wc;
	int count;

	while (!(count = ibv_poll_cq(cq, 1, &wc)))
		sched_yield();
	CHECK_EQ(count, 1);
	CHECK_EQ(wc.status, IBV_WC_SUCCESS);
}

static void measure_writes(const char *work, enum ibv_mtu mtu)
{
	struct end *end = pair_new(SHAPE(.buffer_len = MESSAGE));
	long messages = 0;
	double start;

	end->attr.path_mtu = mtu;
	end->peer->attr.path_mtu = mtu;
	connect_pair(end);
	expect_copy(end->peer->buffer, end->buffer, 0, MESSAGE);

	start = seconds();
	for (int i = 0; i < WINDOW; i++)
		post(end, request(end, IBV_WR_RDMA_WRITE, 0, MESSAGE));
	for (; seconds() < start + SECONDS; messages++) {
		complete(end->send_cq);
		post(end, request(end, IBV_WR_RDMA_WRITE, 0, MESSAGE));
	}
	figure(work, "MB/s", messages * MESSAGE / (seconds() - start) / 1e6);
	for (int i = 0; i < WINDOW; i++)
		complete(end->send_cq);
}

LONG_TEST(speed_bandwidth)
{
	measure_writes("RDMA writes of 64 KiB, MTU 1024", IBV_MTU_1024);
}

LONG_TEST(speed_latency)
{
	struct end *end = pair_connected(SHAPE());
	double start = seconds();
	long messages = 0;

	expect_copy(end->peer->buffer, end->buffer, 0, sizeof(uint64_t));
	for (; seconds() < start + SECONDS; messages++) {
		post_receive(end->peer, 0, sizeof(uint64_t));
		post(end, request(end, IBV_WR_SEND, 0, sizeof(uint64_t)));
		complete(end->peer->recv_cq);
		complete(end->send_cq);
	}
	figure("a send of 8 bytes, until both sides complete", "microseconds",
	       (seconds() - start) / messages * 1e6);
}
