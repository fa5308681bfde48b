// SPDX-License-Identifier: GPL-2.0
/* The tracepoints that a program's work reaches. */
#include "tool.h"

#define TRACING	"/sys/kernel/debug/tracing"

static void trace(bool on)
{
	CHECK(!*output_of("cd " TRACING "; echo %d >events/mlx4_rdma/enable; : >trace", on));
}

static char *traced(void)
{
	return output_of("cd " TRACING "; echo 0 >events/mlx4_rdma/enable; cat trace");
}

TEST(trace_names_each_transition)
{
	static const char *const states[] = { "RESET", "INIT", "RTR", "RTS", "RESET" };
	struct end *end = pair_new(SHAPE(.type = IBV_QPT_UC));
	unsigned int number = end->qp->qp_num;
	char *lines;

	trace(true);
	raise_to(end, IBV_QPS_RTS);
	destroy(end->qp);
	lines = traced();
	for (size_t i = 1; i < ARRAY_SIZE(states); i++)
		expect_text(lines, "qp_transition: device=%s qpn=%u type=UC from=%s to=%s ",
			    dev.device->name, number, states[i - 1], states[i]);
	CHECK_EQ(occurrences(lines, " err=0\n"), ARRAY_SIZE(states) - 1);
}

TEST(trace_names_an_event)
{
	struct end *end = pair_connected(SHAPE());
	struct ibv_send_wr *wr = request(end, IBV_WR_RDMA_WRITE, 0, 1);

	wr->wr.rdma.remote_addr--;
	trace(true);
	post_and_fail(end, wr, IBV_WC_REM_ACCESS_ERR);
	expect_event(IBV_EVENT_QP_ACCESS_ERR, end->peer->qp);
	expect_text(traced(), "mlx4_rdma_async_event: device=%s event=QP_ACCESS_ERR number=%u\n",
		    dev.device->name, end->peer->qp->qp_num);
}

TEST(trace_that_is_off_records_nothing)
{
	trace(false);
	pair_connected(SHAPE());
	CHECK_EQ(occurrences(traced(), "mlx4_rdma_"), 0);
}
