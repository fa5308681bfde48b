// SPDX-License-Identifier: GPL-2.0
/* Counts what a piece of work costs, and prints that as figures for scripts/bench. */
#include <stdio.h>
#include <time.h>

#include "measure.h"
#include "lib/model.h"

#define NANOSECONDS	1000000000ULL
#define LOOP_TURNS	10000000
#define WORK_BYTES	80

void name_subject(const char *name)
{
	printf("# subject\t%s\n", name);
}

void figure(const char *work, const char *measure, double value)
{
	printf("# %s\t%s\t%s\t%.3f\n", __func__, work, measure, value);
}

uint64_t thread_nanoseconds(void)
{
	struct timespec now;

	CHECK_EQ(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now), 0);
	return now.tv_sec * NANOSECONDS + now.tv_nsec;
}

void meter_start(struct meter *meter)
{
	meter->commands = atof(model_ask("counter commands"));
	meter->register_writes = atof(model_ask("counter register_writes"));
	meter->nanoseconds = thread_nanoseconds();
}

static void print_meter(const struct meter *meter, const char *work)
{
	figure(work, "commands", meter->commands);
	figure(work, "register writes", meter->register_writes);
	figure(work, "instructions", meter->nanoseconds);
}

void meter_stop(struct meter *meter, const char *work, unsigned int count)
{
	uint64_t end = thread_nanoseconds();
	struct meter now;

	meter_start(&now);
	meter->commands = (now.commands - meter->commands) / count;
	meter->register_writes = (now.register_writes - meter->register_writes) / count;
	meter->nanoseconds = (end - meter->nanoseconds) / count;
	if (work)
		print_meter(meter, work);
}

static int compare(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

double median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare);
	return values[count / 2];
}

static double median_instructions(void (*call)(int index))
{
	double samples[SAMPLES];

	for (int i = 0; i < SAMPLES; i++) {
		uint64_t start = thread_nanoseconds();

		call(i);
		samples[i] = thread_nanoseconds() - start;
	}
	return median(samples, SAMPLES);
}

static void do_nothing(int index)
{
	(void)index;
}

static void measure_less(const char *work, void (*call)(int index), double overhead)
{
	struct meter meter;
	double instructions;

	overhead += median_instructions(do_nothing);
	meter_start(&meter);
	instructions = median_instructions(call);
	meter_stop(&meter, NULL, SAMPLES);
	meter.nanoseconds = instructions - overhead;
	print_meter(&meter, work);
}

void measure_call(const char *work, void (*call)(int index))
{
	measure_less(work, call, 0);
}

static const struct object_kind *measured;
static void *objects[SAMPLES];

static void make(int index)
{
	objects[index] = measured->make();
	if (!objects[index])
		fail("cannot create %s: %s", measured->name, strerror(errno));
}

static void unmake(int index)
{
	CHECK_EQ(measured->unmake(objects[index]), 0);
}

static void unmake_all(int count)
{
	for (int i = 0; i < count; i++)
		unmake(i);
}

void measure_object(const struct object_kind *kind)
{
	char work[WORK_BYTES];

	measured = kind;
	snprintf(work, sizeof(work), "create %s", kind->name);
	measure_less(work, make, kind->overhead);
	unmake_all(MEMORY_SAMPLES);
	figure(work, "bytes", kernel_bytes(make));

	snprintf(work, sizeof(work), "destroy %s", kind->name);
	measure_less(work, unmake, kind->overhead);
}

/* All figures of instructions rest on this. */
TEST(clock_counts_instructions)
{
	uint64_t start = thread_nanoseconds();
	unsigned long turns = LOOP_TURNS;
	double each;

	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
	each = (thread_nanoseconds() - start) / (2.0 * LOOP_TURNS);
	if (each < 0.99 || each > 1.01)
		fail("an instruction takes %.3f ns; the lab needs --icount", each);
}
