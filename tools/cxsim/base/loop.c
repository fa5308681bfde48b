// SPDX-License-Identifier: GPL-2.0
#include "base/loop.h"

#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

#define EVENTS_PER_TURN	32

static struct {
	int epoll_fd;
	struct epoll_event events[EVENTS_PER_TURN];
	GSequence *timers;
	GQueue works;
	u64 turn;
	u64 fake_now;
	bool clock_is_fake;
	bool stopping;
} loop;

static void loop_prepare(void)
{
	if (loop.timers)
		return;

	loop.timers = g_sequence_new(NULL);
	loop.epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (loop.epoll_fd < 0)
		err(EXIT_FAILURE, "epoll_create1");
}

u64 loop_now(void)
{
	struct timespec now;

	if (loop.clock_is_fake)
		return loop.fake_now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

void timer_init(struct timer *timer, void (*fire)(struct timer *timer))
{
	*timer = (struct timer){ .fire = fire };
}

static int compare_deadlines(const void *left, const void *right, void *unused)
{
	const struct timer *a = left, *b = right;

	return (a->deadline > b->deadline) - (a->deadline < b->deadline);
}

void timer_start(struct timer *timer, u64 delay_ns)
{
	loop_prepare();
	timer_cancel(timer);
	timer->deadline = loop_now() + delay_ns;
	timer->position = g_sequence_insert_sorted(loop.timers, timer, compare_deadlines, NULL);
}

void timer_cancel(struct timer *timer)
{
	if (timer->position)
		g_sequence_remove(timer->position);
	timer->position = NULL;
}

bool timer_pending(const struct timer *timer)
{
	return timer->position;
}

static struct timer *first_timer(void)
{
	GSequenceIter *first = g_sequence_get_begin_iter(loop.timers);

	return g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);
}

/* The budget ends the turn even if a timer keeps restarting with no delay. */
static bool fire_timers(void)
{
	int budget = g_sequence_get_length(loop.timers);
	u64 now = loop_now();
	bool fired = false;

	while (budget--) {
		struct timer *timer = first_timer();

		if (!timer || timer->deadline > now)
			break;
		timer_cancel(timer);
		timer->fire(timer);
		fired = true;
	}
	return fired;
}

void work_init(struct work *work, void (*run)(struct work *work))
{
	*work = (struct work){ .run = run };
}

void work_queue(struct work *work)
{
	if (work_pending(work))
		return;

	work->link.data = work;
	work->turn = loop.turn;
	g_queue_push_tail_link(&loop.works, &work->link);
}

void work_cancel(struct work *work)
{
	if (work_pending(work))
		g_queue_unlink(&loop.works, &work->link);
	work->link.data = NULL;
}

bool work_pending(const struct work *work)
{
	return work->link.data;
}

static bool run_works(void)
{
	bool ran = false;

	loop.turn++;
	for (;;) {
		struct work *work = g_queue_peek_head(&loop.works);

		if (!work || work->turn == loop.turn)
			return ran;
		work_cancel(work);
		work->run(work);
		ran = true;
	}
}

static void watch_control(struct watch *watch, int operation, u32 events)
{
	struct epoll_event event = { .events = events, .data.ptr = watch };

	loop_prepare();
	if (epoll_ctl(loop.epoll_fd, operation, watch->fd, &event))
		err(EXIT_FAILURE, "epoll_ctl");
}

void watch_start(struct watch *watch, int fd, void (*ready)(struct watch *watch))
{
	*watch = (struct watch){ .ready = ready, .fd = fd };
	watch_control(watch, EPOLL_CTL_ADD, EPOLLIN);
}

void watch_for_output(struct watch *watch, bool output)
{
	watch_control(watch, EPOLL_CTL_MOD, output ? EPOLLOUT : EPOLLIN);
}

void watch_close(struct watch *watch)
{
	if (watch->fd < 0)
		return;

	watch_control(watch, EPOLL_CTL_DEL, 0);
	close(watch->fd);
	watch->fd = -1;

	/* The current turn may still hold an epoll event for this watch. */
	for (int i = 0; i < EVENTS_PER_TURN; i++)
		if (loop.events[i].data.ptr == watch)
			loop.events[i].data.ptr = NULL;
}

static int wait_for_events(u64 ns)
{
	struct timespec timeout = { ns / NSEC_PER_SEC, ns % NSEC_PER_SEC };
	int count = epoll_pwait2(loop.epoll_fd, loop.events, EVENTS_PER_TURN, &timeout, NULL);

	/* Before Linux 5.11, and in some containers, there are only milliseconds. */
	if (count < 0 && errno != EINTR)
		count = epoll_wait(loop.epoll_fd, loop.events, EVENTS_PER_TURN,
				   div_round_up(ns, NSEC_PER_MSEC));
	if (count < 0 && errno != EINTR)
		err(EXIT_FAILURE, "epoll_wait");
	return count;
}

static bool take_turn(u64 sleep_ns)
{
	int count = wait_for_events(sleep_ns);
	bool busy = count > 0;

	for (int i = 0; i < count; i++) {
		struct watch *watch = loop.events[i].data.ptr;

		if (watch)
			watch->ready(watch);
	}
	busy |= fire_timers();
	busy |= run_works();
	return busy;
}

static u64 idle_time(void)
{
	const u64 longest = 60 * NSEC_PER_SEC;
	struct timer *timer = first_timer();
	u64 now;

	if (!g_queue_is_empty(&loop.works))
		return 0;
	if (!timer)
		return longest;

	now = loop_now();
	return timer->deadline > now ? MIN(timer->deadline - now, longest) : 0;
}

void loop_run(void)
{
	loop_prepare();
	loop.stopping = false;
	while (!loop.stopping)
		take_turn(idle_time());
}

void loop_stop(void)
{
	loop.stopping = true;
}

bool loop_step(void)
{
	loop_prepare();
	return take_turn(0);
}

void loop_settle(void)
{
	while (loop_step())
		;
}

void loop_use_fake_clock(void)
{
	loop.clock_is_fake = true;
}

void loop_advance(u64 ns)
{
	u64 end = loop.fake_now + ns;

	loop_settle();
	while (loop.fake_now < end) {
		struct timer *timer = first_timer();

		loop.fake_now = timer ? MIN(timer->deadline, end) : end;
		loop_settle();
	}
}
