// SPDX-License-Identifier: GPL-2.0
/* The threads. The other port's cable is pulled and plugged under them, through cxctl. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>

#include "lib/pages.h"
#include "race.h"

#define ACTORS		3
#define FIXED_PASSES	3
#define BURST		8
#define POLL_MS		50
#define NAP_US		5000
/* A subnet manager on an emulated machine is slow to bring a port up. */
#define PORT_WAITS	5
/* After 10 traps with no pause of 5 s, OpenSM ignores a switch's traps, and can miss a link. */
#define FLAPS_IN_A_ROW	4
#define PAUSE_SECONDS	7

struct thread {
	void (*run)(void);
	pthread_t id;
	uint64_t seed;
};

static atomic_int actors_left = ACTORS;
static atomic_bool cable_is_moving = true, all_done;
static atomic_ulong event_counts[COMPLETION_EVENT + 1];
static atomic_ulong cases_run, completions, resizes, transitions;
static struct scene other_port_scene, lasting_scene;
static struct end stream[2], contested[2];
static struct ibv_cq *stream_cq;

static bool busy(void)
{
	return actors_left || cable_is_moving;
}

static struct scene *scene_of(const struct ibv_async_event *event)
{
	switch (event->event_type) {
	case IBV_EVENT_CQ_ERR:
		return event->element.cq->cq_context;
	case IBV_EVENT_SRQ_LIMIT_REACHED:
		return event->element.srq->srq_context;
	case IBV_EVENT_WQ_FATAL:
		return event->element.wq->wq_context;
	case IBV_EVENT_QP_FATAL:
	case IBV_EVENT_QP_ACCESS_ERR:
	case IBV_EVENT_COMM_EST:
	case IBV_EVENT_SQ_DRAINED:
	case IBV_EVENT_QP_LAST_WQE_REACHED:
		return event->element.qp->qp_context;
	case IBV_EVENT_PORT_ACTIVE:
	case IBV_EVENT_PORT_ERR:
		CHECK_EQ(event->element.port_num, dev.other_port);
		return &other_port_scene;
	case IBV_EVENT_LID_CHANGE:
	case IBV_EVENT_PKEY_CHANGE:
	case IBV_EVENT_SM_CHANGE:
	case IBV_EVENT_CLIENT_REREGISTER:
	case IBV_EVENT_GID_CHANGE:
		return &other_port_scene;
	default:
		fail("unexpected event '%s'", ibv_event_type_str(event->event_type));
	}
}

static void record(struct scene *scene, int type)
{
	scene->events |= EVENT(type);
	event_counts[type]++;
}

/* The library destroys no object while one of its events is unacknowledged. */
static void read_events(void)
{
	struct pollfd files[] = {
		{ .fd = dev.context->async_fd, .events = POLLIN },
		{ .fd = shared_channel->fd, .events = POLLIN },
	};
	struct ibv_async_event event;
	struct ibv_cq *cq;
	void *scene;

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		CHECK_EQ(fcntl(files[i].fd, F_SETFL, O_NONBLOCK), 0);
	while (!all_done) {
		poll(files, ARRAY_SIZE(files), POLL_MS);
		while (!ibv_get_async_event(dev.context, &event)) {
			record(scene_of(&event), event.event_type);
			ibv_ack_async_event(&event);
		}
		while (!ibv_get_cq_event(shared_channel, &cq, &scene)) {
			record(scene, COMPLETION_EVENT);
			ibv_ack_cq_events(cq, 1);
		}
	}
}

static void await_events(struct scene *scene, unsigned int events, uint64_t deadline,
			 const char *what)
{
	while ((scene->events & events) != events) {
		wait_more(deadline, what);
		usleep(NAP_US);
	}
}

static struct ibv_mr *scratch_new(void)
{
	struct ibv_mr *mr = ibv_reg_mr(dev.pd, pages_new(SCRATCH_BYTES), SCRATCH_BYTES, ALL_RIGHTS);

	CHECK(mr);
	return mr;
}

/* The first pass shows that each event comes. Later ones mostly do not wait for it. */
static void act(void)
{
	struct ibv_mr *scratch = scratch_new();

	for (int pass = 0; pass < FIXED_PASSES || enduring(); pass++) {
		for (const struct race_case *race = race_cases; race < race_cases + nr_race_cases;
		     race++) {
			struct scene scene = { .port = dev.port, .scratch = scratch };
			bool patient = !pass || !random_below(8);

			if (race->possible && !race->possible())
				continue;
			if (!patient && !random_below(3))
				scene.port = dev.other_port;
			race->provoke(&scene);
			if (patient)
				await_events(&scene, race->events, wait_begin(), race->name);
			destroy_all();
			cases_run++;
		}
	}
	CHECK_EQ(ibv_dereg_mr(scratch), 0);
	actors_left--;
}

static void move_cable(char *action, enum ibv_event_type result)
{
	char *port = dev.other_port == 1 ? "1" : "2";
	char *const words[] = { "cxctl", "cable", port, action, NULL };
	int status;
	pid_t child;

	other_port_scene.events = 0;
	CHECK_EQ(posix_spawnp(&child, *words, NULL, NULL, words, environ), 0);
	CHECK_EQ(waitpid(child, &status, 0), child);
	CHECK_EQ(status, 0);
	await_events(&other_port_scene, EVENT(result), wait_begin() + PORT_WAITS * WAIT_SECONDS,
		     "the port's event, several times over");
}

static void flap(void)
{
	unsigned int flaps = 0;

	do {
		move_cable("pull", IBV_EVENT_PORT_ERR);
		move_cable("plug", IBV_EVENT_PORT_ACTIVE);
		if (++flaps % FLAPS_IN_A_ROW == 0)
			for (int i = 0; i < PAUSE_SECONDS && actors_left; i++)
				sleep(1);
	} while (actors_left);
	cable_is_moving = false;
}

/* Each completion must come once and in order, whatever happens around it. */
static void keep_streaming(void)
{
	do {
		for (int i = 0; i < BURST; i++)
			scene_post(&lasting_scene, stream, IBV_WR_RDMA_WRITE, completions + i,
				   lasting_scene.scratch->rkey);
		usleep(NAP_US);
		for (int i = 0; i < BURST; i++)
			expect_completion(stream_cq, completions++, IBV_WC_SUCCESS);
	} while (busy());
	expect_empty(stream_cq);
}

static void keep_resizing(void)
{
	do {
		CHECK_EQ(ibv_resize_cq(stream_cq, 2 * BURST << random_below(5)), 0);
		resizes++;
		usleep(NAP_US);
	} while (busy());
}

/* Two of these fight over one QP, so a move may be refused, but must never reach the card amiss. */
static void keep_moving(void)
{
	do {
		struct ibv_qp_attr attr = contested->attr;
		enum ibv_qp_state from = query(contested).qp_state;
		int error;

		attr.qp_state = from < IBV_QPS_SQD ? from + 1 : IBV_QPS_RESET;
		error = ibv_modify_qp(contested->qp, &attr,
				      required_mask(contested, from, attr.qp_state));
		if (error)
			CHECK_EQ(error, EINVAL);
		transitions += !error;
		usleep(NAP_US);
	} while (busy());
}

static void *thread_main(void *argument)
{
	const struct thread *thread = argument;

	random_seed(thread->seed);
	thread->run();
	return NULL;
}

static void start(struct thread *thread)
{
	thread->seed = random_word();
	CHECK_EQ(pthread_create(&thread->id, NULL, thread_main, thread), 0);
}

static void print_counts(void)
{
	printf("# %lu race cases, %lu completions through %lu resizes, %lu contested transitions\n",
	       cases_run, completions, resizes, transitions);
	for (int type = 0; type <= COMPLETION_EVENT; type++)
		if (event_counts[type])
			printf("# %8lu %s\n", event_counts[type],
			       type == COMPLETION_EVENT ? "completion" : ibv_event_type_str(type));
}

TEST(races_with_events_resizes_and_port_changes_harm_nothing)
{
	struct thread reader = { .run = read_events }, threads[] = {
		[0 ... ACTORS - 1] = { .run = act },
		{ .run = flap }, { .run = keep_streaming }, { .run = keep_resizing },
		{ .run = keep_moving }, { .run = keep_moving },
	};

	/* This also reads both ports' attributes while they are up. */
	require_second_port();
	shared_channel = channel_new();
	lasting_scene.port = dev.port;
	lasting_scene.scratch = keep(MR, scratch_new());
	stream_cq = scene_cq(&lasting_scene, 2 * BURST);
	scene_pair(&lasting_scene, stream, stream_cq, NULL);
	connect_pair(stream);
	scene_pair(&lasting_scene, contested, scene_cq(&lasting_scene, 1), NULL);

	start(&reader);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		start(&threads[i]);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		CHECK_EQ(pthread_join(threads[i].id, NULL), 0);
	all_done = true;
	CHECK_EQ(pthread_join(reader.id, NULL), 0);

	print_counts();
	CHECK(transitions);
	CHECK_EQ(lasting_scene.events, 0);
	destroy_all();
	CHECK_EQ(own_pinned_kib(), 0);
}
