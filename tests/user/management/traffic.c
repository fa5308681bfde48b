// SPDX-License-Identifier: GPL-2.0
/* Known traffic, good and bad, for counters and traps. */
#include "manager.h"

/* tests/scenarios/management.sh expects these. */
#define DATAGRAMS_OUT	30
#define DATAGRAMS_BACK	20
#define DATAGRAM_BYTES	1024

#define SPARE_PKEY_INDEX	1

TEST(traffic_between_the_ports)
{
	struct end *first = end_new(SHAPE(.type = IBV_QPT_UD, .port = 1));
	struct end *second = end_new(SHAPE(.type = IBV_QPT_UD, .port = 2));

	connect_pair(pair_of(first, second));
	for (int i = 0; i < DATAGRAMS_OUT; i++)
		send_message(first, DATAGRAM_BYTES);
	for (int i = 0; i < DATAGRAMS_BACK; i++)
		send_message(second, DATAGRAM_BYTES);
}

/* No event tells of these counters, so they also show that a query does not stay stale. */
void send_bad_qkey(int port)
{
	struct end *end = pair_connected(SHAPE(.type = IBV_QPT_UD, .port = port));
	struct ibv_send_wr *wr = request(end, IBV_WR_SEND, 0, DATAGRAM_BYTES);
	uint32_t before = port_now(port).qkey_viol_cntr;
	uint64_t deadline = wait_begin();

	wr->wr.ud.remote_qkey++;
	post_and_wait(end, wr);
	while (port_now(port).qkey_viol_cntr == before)
		wait_more(deadline, "the count of Q_Key violations");
}

TEST(traffic_with_a_bad_qkey_on_port_2)
{
	send_bad_qkey(2);
}

TEST(traffic_with_a_bad_pkey_on_port_2)
{
	struct end *end = pair_new(SHAPE(.type = IBV_QPT_UD, .port = 2));
	uint32_t before = port_now(2).bad_pkey_cntr;
	uint64_t deadline = wait_begin();

	pkey_table_set(2, SPARE_PKEY_INDEX, SPARE_PKEY);
	end->attr.pkey_index = SPARE_PKEY_INDEX;
	connect_pair(end);
	post_and_wait(end, request(end, IBV_WR_SEND, 0, DATAGRAM_BYTES));
	while (port_now(2).bad_pkey_cntr == before)
		wait_more(deadline, "the count of P_Key violations");
	pkey_table_set(2, SPARE_PKEY_INDEX, 0);
}
