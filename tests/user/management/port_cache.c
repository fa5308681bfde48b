// SPDX-License-Identifier: GPL-2.0
/* mlx4_rdma caches port attributes. No query may return a stale value. */
#include <signal.h>
#include <sys/prctl.h>

#include "manager.h"

#define FIRST_LID	0x1230
#define ROUNDS		8

static void keep_asking(int port)
{
	pid_t child = fork();

	CHECK(child >= 0);
	if (child)
		return;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	session_open();
	for (;;)
		port_now(port);
}

static void change_and_ask(int port, uint16_t lid)
{
	struct port_info info = port_info_get(port);

	step("LID %#x", lid);
	info.lid = htobe16(lid);
	port_info_set(port, info);
	CHECK_EQ(port_now(port).lid, lid);
	await_port_event(port, IBV_EVENT_LID_CHANGE);
	CHECK_EQ(port_now(port).lid, lid);
}

TEST(strict_change_that_races_queries_leaves_no_old_answer)
{
	uint16_t old = port_now(2).lid;

	keep_asking(2);
	for (int round = 0; round < ROUNDS; round++)
		change_and_ask(2, FIRST_LID + round);
	change_and_ask(2, old);
}
