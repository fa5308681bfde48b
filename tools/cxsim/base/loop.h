/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The program's one event loop. A turn reads the sockets that are ready, fires
 * the timers that are due, and runs the work queued so far. Work queued by
 * other work waits for the next turn, so nothing starves the sockets.
 */
#ifndef CXSIM_BASE_LOOP_H
#define CXSIM_BASE_LOOP_H

#include "base/util.h"

#define NSEC_PER_USEC	1000ULL
#define NSEC_PER_MSEC	1000000ULL
#define NSEC_PER_SEC	1000000000ULL

/* Embed a timer, work or watch in its owner, and cancel it before the owner is freed. */
struct timer {
	void (*fire)(struct timer *timer);
	u64 deadline;
	GSequenceIter *position;
};

struct work {
	void (*run)(struct work *work);
	GList link;
	u64 turn;
};

struct watch {
	void (*ready)(struct watch *watch);
	int fd;
};

/* Monotonic nanoseconds. */
u64 loop_now(void);

void timer_init(struct timer *timer, void (*fire)(struct timer *timer));
/* Fires once, @delay_ns from now. Starting a pending timer moves it. */
void timer_start(struct timer *timer, u64 delay_ns);
void timer_cancel(struct timer *timer);
bool timer_pending(const struct timer *timer);

void work_init(struct work *work, void (*run)(struct work *work));
/* Queueing work that is already pending does nothing. */
void work_queue(struct work *work);
void work_cancel(struct work *work);
bool work_pending(const struct work *work);

/* Calls @ready in each turn in which @fd has input or has hung up. */
void watch_start(struct watch *watch, int fd, void (*ready)(struct watch *watch));
/* Waits for room to write instead of for input, or for input again. */
void watch_for_output(struct watch *watch, bool output);
/* Stops the watch, closes its descriptor, and sets watch->fd to -1. */
void watch_close(struct watch *watch);

void loop_run(void);
void loop_stop(void);

/* One turn that never sleeps. Returns whether anything ran. */
bool loop_step(void);
/* Takes turns until one finds nothing to do. */
void loop_settle(void);

/* For tests: from now on, time moves only through loop_advance(). */
void loop_use_fake_clock(void);
/* Moves the fake clock, settling at each timer's deadline on the way. */
void loop_advance(u64 ns);

#endif
