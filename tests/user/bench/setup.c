// SPDX-License-Identifier: GPL-2.0
/* What a program does before its first byte moves, and how that grows with its objects. */
#include <stdio.h>
#include <time.h>

#include "lib/model.h"
#include "measure.h"

#define MANY_QPS	10000
#define MANY_MRS	100000
#define FEWER		10

static struct end *end;

static void open_and_query(void)
{
	struct ibv_context *context = ibv_open_device(dev.device);
	struct ibv_device_attr device;
	struct ibv_port_attr port;
	__be16 pkey;

	CHECK(context);
	CHECK_EQ(ibv_query_device(context, &device), 0);
	CHECK_EQ(ibv_query_port(context, dev.port, &port), 0);
	CHECK_EQ(ibv_query_pkey(context, dev.port, 0, &pkey), 0);
	CHECK_EQ(ibv_close_device(context), 0);
}

static long ethernet_polls(void)
{
	return atol(model_ask("counter command.DUMP_ETH_STATS"));
}

static void measure_row(const char *work, void (*once)(void))
{
	long polls = ethernet_polls();
	time_t start = time(NULL);
	struct meter meter;

	meter_start(&meter);
	for (int i = 0; i < IN_A_ROW; i++)
		once();
	meter_stop(&meter, work, IN_A_ROW);
	/* For whoever bounds the commands: some come by the clock, from the driver and mlx4_en. */
	printf("# polls\t%ld\n", ethernet_polls() - polls);
	printf("# seconds\t%lld\n", (long long)(time(NULL) - start + 1));
}

LONG_TEST(setup_open)
{
	measure_row("open, query and close", open_and_query);
}

static void prepare_connections(void)
{
	end = end_new(SHAPE());
	aim(end, end);
}

static void *connected_qp(void)
{
	struct ibv_qp_init_attr init = {
		.qp_type = IBV_QPT_RC,
		.send_cq = end->send_cq,
		.recv_cq = end->recv_cq,
		.cap = { 16, 16, 1, 1, 0 },
	};
	struct end copy = *end;

	copy.qp = ibv_create_qp(dev.pd, &init);
	CHECK(copy.qp);
	raise_to(&copy, IBV_QPS_RTS);
	return copy.qp;
}

static int destroy_qp(void *qp)
{
	return ibv_destroy_qp(qp);
}

static void connect_and_destroy(void)
{
	CHECK_EQ(destroy_qp(connected_qp()), 0);
}

LONG_TEST(setup_qp)
{
	prepare_connections();
	measure_row("RC QP through RTS to its end", connect_and_destroy);
}

static double instructions_for_each(const struct object_kind *kind, int count)
{
	void **objects = zalloc(count * sizeof(*objects));
	struct meter meter;

	meter_start(&meter);
	for (int i = 0; i < count; i++)
		CHECK((objects[i] = kind->make()));
	for (int i = 0; i < count; i++)
		CHECK_EQ(kind->unmake(objects[i]), 0);
	meter_stop(&meter, NULL, count);
	free(objects);
	return meter.nanoseconds;
}

static void measure_growth(const struct object_kind *kind, int count)
{
	double few, many;

	alarm(0);
	few = instructions_for_each(kind, count / FEWER);
	many = instructions_for_each(kind, count);
	figure(kind->name, "instructions", many);
	figure(kind->name, "growth", many / few);
}

LONG_TEST(scale_qps)
{
	prepare_connections();
	measure_growth(KIND("each of 10,000 QPs", connected_qp, destroy_qp), MANY_QPS);
}

static void *page;

static void *register_page(void)
{
	return ibv_reg_mr(dev.pd, page, dev.page_size, ALL_RIGHTS);
}

LONG_TEST(scale_mrs)
{
	page = pages_new(dev.page_size);
	measure_growth(KIND("each of 100,000 MRs", register_page, ibv_dereg_mr), MANY_MRS);
}
