// SPDX-License-Identifier: GPL-2.0
/* The part of the harness that runs inside a test's process. */
#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "harness.h"

static struct verdict *verdict;
static uint64_t endurance_end;

void harness_begin(struct verdict *shared, const char *name, uint64_t seed)
{
	verdict = shared;
	random_seed(seed);
	while (*name)
		random_seed(random_word() + *name++);
}

void fail(const char *format, ...)
{
	va_list args;

	/* Of a test's processes, the first to fail knows the cause. */
	if (verdict->outcome != FAILED) {
		verdict->outcome = FAILED;
		va_start(args, format);
		vsnprintf(verdict->message, sizeof(verdict->message), format, args);
		va_end(args);
	}
	_exit(EXIT_FAILURE);
}

void skip(const char *reason)
{
	verdict->outcome = SKIPPED;
	snprintf(verdict->message, sizeof(verdict->message), "%s", reason);
	_exit(EXIT_SUCCESS);
}

void step(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(verdict->step, sizeof(verdict->step), format, args);
	va_end(args);
}

void check_true(bool holds, const char *text, const char *file, int line)
{
	if (!holds)
		fail("%s:%d: %s does not hold (last error: %s)", file, line, text, strerror(errno));
}

void check_equal(int64_t got, int64_t want, const char *text, const char *file, int line)
{
	if (got != want)
		fail("%s:%d: %s is %" PRId64 " (%#" PRIx64 "), not %" PRId64 " (%#" PRIx64 ")",
		     file, line, text, got, got, want, want);
}

static uint64_t seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return now.tv_sec;
}

void endurance_begin(unsigned int seconds)
{
	endurance_end = seconds_now() + seconds;
}

bool enduring(void)
{
	return seconds_now() < endurance_end;
}

uint64_t wait_begin(void)
{
	return seconds_now() + WAIT_SECONDS;
}

void wait_more(uint64_t deadline, const char *what)
{
	if (seconds_now() > deadline)
		fail("waited %d s for %s", WAIT_SECONDS, what);
	sched_yield();
}
