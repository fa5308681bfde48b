// SPDX-License-Identifier: GPL-2.0
/* Objects that go, and programs that are killed, while the card is at work for them. */
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "manager.h"

#define MESSAGE		(256 * KIB)
/* Far more than the card moves while a command is on its way */
#define IN_FLIGHT	32
#define CQ_ENTRIES	(4 * IN_FLIGHT)
#define ROUNDS		24
#define VICTIMS		24
#define MOST_STEPS	40
#define MOST_DELAY_US	2000

/* The verbs that a victim has been through */
static _Atomic unsigned int *steps;

static void count_step(void)
{
	if (steps)
		++*steps;
}

static struct end *busy_pair_new(void)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ,
	};
	struct ibv_srq *srq = random_below(2) ? srq_new(IN_FLIGHT, 1) : NULL;
	struct ibv_cq *cq = cq_new(CQ_ENTRIES);
	struct shape shape = { .buffer_len = MESSAGE, .send_cq = cq, .recv_cq = cq, .srq = srq };
	struct end *a = pair_new(&shape);
	struct ibv_send_wr *first = NULL;

	count_step();
	connect_pair(a);
	count_step();
	for (int i = 0; i < IN_FLIGHT; i++) {
		struct ibv_send_wr *wr = request(a, opcodes[i % ARRAY_SIZE(opcodes)], 0, MESSAGE);

		post_receive(a->peer, 0, MESSAGE);
		wr->next = first;
		first = wr;
	}
	/* Both hold the same, so it does not matter how far the copying gets. */
	expect_copy(a->peer->buffer, a->buffer, 0, MESSAGE);
	memcpy(a->peer->buffer->data, a->buffer->data, MESSAGE);
	post(a, first);
	count_step();
	return a;
}

/* The regions and the QPs go in any order. */
static void tear_down(struct end *a)
{
	void *objects[] = { a->buffer->mr, a->peer->buffer->mr, a->qp, a->peer->qp };

	if (random_below(2))
		CHECK_EQ(ibv_resize_cq(a->send_cq, 2 * CQ_ENTRIES), 0);
	for (size_t left = ARRAY_SIZE(objects); left; left--) {
		size_t chosen = random_below(left);

		destroy(objects[chosen]);
		objects[chosen] = objects[left - 1];
		count_step();
	}
	if (a->srq)
		destroy(a->srq);
	destroy(a->send_cq);
	count_step();
}

/* Behind an IOMMU, the model reports any access that comes too late. */
LONG_TEST(churn_takes_objects_from_under_traffic)
{
	struct end *bystander = pair_connected(SHAPE());

	tolerate_events();
	for (int round = 0; round < ROUNDS; round++) {
		step("round %d", round);
		tear_down(busy_pair_new());
		send_message(bystander, KIB);
	}
}

static _Noreturn void be_victim(void)
{
	session_open();
	for (;;) {
		count_step();
		tear_down(busy_pair_new());
	}
}

static void kill_after(unsigned int least_steps, unsigned int delay_us)
{
	pid_t victim;
	int status;

	*steps = 0;
	victim = fork();
	CHECK(victim >= 0);
	if (!victim)
		be_victim();

	while (*steps < least_steps) {
		CHECK_EQ(waitpid(victim, &status, WNOHANG), 0);
		usleep(MOST_DELAY_US / 2);
	}
	usleep(delay_us);
	CHECK_EQ(kill(victim, SIGKILL), 0);
	CHECK_EQ(waitpid(victim, &status, 0), victim);
	CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

/* The scenario checks that the card is left with nothing of theirs. */
LONG_TEST(churn_ends_in_sigkill_at_any_moment)
{
	steps = mmap(NULL, sizeof(*steps), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		     -1, 0);
	CHECK(steps != MAP_FAILED);
	/* A fork with the card's pages mapped would later make lockdep report ib_uverbs. */
	session_close();
	for (int victim = 0; victim < VICTIMS; victim++) {
		unsigned int least_steps = random_below(MOST_STEPS);

		step("victim %d, after %u steps", victim, least_steps);
		kill_after(least_steps, random_below(MOST_DELAY_US));
	}
	session_open();
	send_message(pair_connected(SHAPE()), KIB);
}
