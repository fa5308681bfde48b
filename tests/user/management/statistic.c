// SPDX-License-Identifier: GPL-2.0
/* rdma statistic, against datagrams: those bring no acknowledgements. */
#include <stdio.h>

#include "tool.h"

#define MESSAGES	10
#define PAYLOAD		1000
#define MAD_BYTES	256
/* From InfiniBand's least to RoCE v2 over IPv6 on a VLAN */
#define LEAST_HEADERS	20
#define MOST_HEADERS	100
/* More than any of these cards has counters */
#define MANY_QPS	260
/* A reading stands for 10 ms. */
#define STALE_US	30000

struct traffic {
	long long rx_pkts, rx_bytes, tx_pkts, tx_bytes;
};

static struct traffic traffic_in(const char *output)
{
	return (struct traffic){ value_of(output, "rx_pkts"), value_of(output, "rx_bytes"),
				 value_of(output, "tx_pkts"), value_of(output, "tx_bytes") };
}

static struct traffic of_port(int port)
{
	usleep(STALE_US);
	return traffic_in(output_of("rdma statistic show link %s/%d", dev.device->name, port));
}

static char *counter_of(const struct end *end)
{
	usleep(STALE_US);
	/* The tool's own filter sees only the last of a counter's QPs. */
	return output_of("rdma statistic qp show link %s/%d | %s | grep '[<,]%u[,>]'",
			 dev.device->name, dev.port, "tr -d '\\n' | sed 's/>/>\\n/g'",
			 end->qp->qp_num);
}

/* A port also counts the kernel's MADs, which are told apart by their size. */
static void expect_way(long long packets, long long bytes, int messages)
{
	long long payload = messages * PAYLOAD + (packets - messages) * MAD_BYTES;

	CHECK(packets >= messages);
	if (bytes < payload + packets * LEAST_HEADERS || bytes > payload + packets * MOST_HEADERS)
		fail("%lld packets of %lld bytes are not %d messages", packets, bytes, messages);
}

static void expect_traffic(struct traffic now, struct traffic before, int received, int sent)
{
	expect_way(now.rx_pkts - before.rx_pkts, now.rx_bytes - before.rx_bytes, received);
	expect_way(now.tx_pkts - before.tx_pkts, now.tx_bytes - before.tx_bytes, sent);
}

static void expect_counted(const struct end *end, int received, int sent)
{
	struct traffic counted = traffic_in(counter_of(end));

	CHECK_EQ(counted.rx_pkts, received);
	CHECK_EQ(counted.tx_pkts, sent);
	expect_traffic(counted, (struct traffic){}, received, sent);
}

static void send_messages(struct end *end)
{
	for (int i = 0; i < MESSAGES; i++)
		send_message(end, PAYLOAD);
}

static void set_mode(const char *mode)
{
	CHECK(!*output_of("rdma statistic qp set link %s/%d auto %s", dev.device->name, dev.port,
			  mode));
}

static char *bind_qp(const struct end *end, const char *rest)
{
	return output_of("rdma statistic qp bind link %s/%d lqpn %u %s", dev.device->name, dev.port,
			 end->qp->qp_num, rest);
}

TEST(statistic_of_a_port_has_its_packets_and_bytes)
{
	struct traffic before = of_port(dev.port), other = of_port(dev.other_port);

	send_messages(pair_connected(SHAPE(.type = IBV_QPT_UD)));
	expect_traffic(of_port(dev.port), before, MESSAGES, MESSAGES);
	expect_traffic(of_port(dev.other_port), other, 0, 0);
}

TEST(statistic_of_a_process_is_in_its_ports_once_and_stays)
{
	struct traffic before = of_port(dev.port);
	struct end *uncounted = pair_connected(SHAPE(.type = IBV_QPT_UD)), *end;

	set_mode("pid on");
	end = pair_connected(SHAPE(.type = IBV_QPT_UD));
	set_mode("off");
	send_messages(end);
	send_messages(uncounted);

	CHECK_EQ(value_of(counter_of(end), "pid"), getpid());
	CHECK(!has_value(counter_of(end), "rq_num_lle"));
	expect_counted(end, MESSAGES, MESSAGES);
	expect_traffic(of_port(dev.port), before, 2 * MESSAGES, 2 * MESSAGES);
	destroy_all();
	expect_traffic(of_port(dev.port), before, 2 * MESSAGES, 2 * MESSAGES);
}

TEST(statistic_by_type_keeps_the_types_apart)
{
	struct end *datagrams, *connection;

	set_mode("type on");
	datagrams = pair_connected(SHAPE(.type = IBV_QPT_UD));
	connection = pair_connected(SHAPE(.type = IBV_QPT_UC));
	set_mode("off");
	send_messages(datagrams);
	send_message(connection, PAYLOAD);
	expect_counted(datagrams, MESSAGES, MESSAGES);
	expect_counted(connection, 1, 1);
}

TEST(statistic_of_a_qp_is_bound_before_rtr_and_no_later)
{
	struct end *live = pair_connected(SHAPE(.type = IBV_QPT_UD));
	struct end *end = pair_new(SHAPE(.type = IBV_QPT_UD));
	char counter[sizeof("cntn 4294967295")];
	struct traffic before;

	move_to(end, IBV_QPS_INIT);
	move_to(end->peer, IBV_QPS_INIT);
	CHECK(!*bind_qp(end, "") && !*bind_qp(end->peer, ""));
	for (enum ibv_qp_state state = IBV_QPS_RTR; state <= IBV_QPS_RTS; state++) {
		move_to(end, state);
		move_to(end->peer, state);
	}
	send_messages(end);
	expect_counted(end, 0, MESSAGES);
	expect_counted(end->peer, MESSAGES, 0);

	snprintf(counter, sizeof(counter), "cntn %lld", value_of(counter_of(end), "cntn"));
	expect_text(bind_qp(live, counter), "%s", strerror(EOPNOTSUPP));

	/* The card goes on counting for a QP that has been unbound, and the port loses nothing. */
	before = of_port(dev.port);
	CHECK(!*output_of("rdma statistic qp unbind link %s/%d %s", dev.device->name, dev.port,
			  counter));
	send_messages(end);
	expect_traffic(of_port(dev.port), before, MESSAGES, MESSAGES);
}

TEST(statistic_that_runs_out_of_counters_fails_no_qp)
{
	struct ibv_cq *cq = cq_new(1);
	struct ibv_qp_init_attr init = { .qp_type = IBV_QPT_UD, .send_cq = cq, .recv_cq = cq,
					 .cap = { 1, 1, 1, 1, 0 } };
	struct traffic before = of_port(dev.port);
	FILE *batch = fopen("/tmp/binds", "w");
	struct end *end;

	CHECK(batch);
	for (int i = 0; i < MANY_QPS; i++) {
		struct ibv_qp *qp = keep(QP, ibv_create_qp(dev.pd, &init));

		fprintf(batch, "statistic qp bind link %s/%d lqpn %u\n", dev.device->name,
			dev.other_port, qp->qp_num);
	}
	fclose(batch);
	expect_text(output_of("rdma -b /tmp/binds"), "%s", strerror(ENOMEM));

	set_mode("pid on");
	end = pair_connected(SHAPE(.type = IBV_QPT_UD));
	set_mode("off");
	CHECK(!has_value(counter_of(end), "cntn"));
	send_messages(end);
	expect_traffic(of_port(dev.port), before, MESSAGES, MESSAGES);
	pair_connected(SHAPE(.type = IBV_QPT_UD,
			     .create_flags = IBV_QP_CREATE_BLOCK_SELF_MCAST_LB));
}
