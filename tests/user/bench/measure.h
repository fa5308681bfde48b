/* SPDX-License-Identifier: GPL-2.0 */
/* Counts what a piece of work costs, and prints that as figures for scripts/bench. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include "lib/fixture.h"

/* Enough for a median that no interrupt or refill of a cache can move */
#define SAMPLES		101
#define MEMORY_SAMPLES	9
#define IN_A_ROW	3000

/* Whose figures follow, where one run has several */
void name_subject(const char *name);
void figure(const char *work, const char *measure, double value);

/* The model's counts, and this thread's time on the CPU: with --icount, its instructions. */
struct meter {
	double commands;
	double register_writes;
	double nanoseconds;
};

void meter_start(struct meter *meter);
/* Leaves the means over @count in @meter, and prints them unless @work is NULL. */
void meter_stop(struct meter *meter, const char *work, unsigned int count);

uint64_t thread_nanoseconds(void);
double median(double *values, size_t count);

/* Calls @call SAMPLES times with its index. Commands are a mean, instructions a median. */
void measure_call(const char *work, void (*call)(int index));

struct object_kind {
	const char *name;
	void *(*make)(void);
	/* Returns 0 or an errno. */
	int (*unmake)(void *object);
	/* Instructions that are the benchmark's own, in each call */
	double overhead;
};

#define KIND(label, maker, unmaker) \
	(&(const struct object_kind){ label, maker, (int (*)(void *))unmaker, 0 })

/* Creation, destruction, and the kernel's memory for one. */
void measure_object(const struct object_kind *kind);

/* memory.c: the bytes that the kernel allocates during @call, and does not free */
double kernel_bytes(void (*call)(int index));

#endif
