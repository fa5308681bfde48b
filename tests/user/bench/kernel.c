// SPDX-License-Identifier: GPL-2.0
/* The kernel's own verbs, which the module of tests/kmod/kbench calls. */
#include <fcntl.h>
#include <stdio.h>

#include "measure.h"

#define FILES		"/sys/kernel/debug/rdma_bench/"
#define ROUNDS		50
#define WORK_BYTES	80

static int control;

static int order(const char *words)
{
	return write(control, words, strlen(words)) < 0 ? errno : 0;
}

static void open_control(void)
{
	control = open(FILES "do", O_WRONLY);
	if (control < 0)
		fail("rdma_bench is not loaded; the lab needs --modules");
}

static char making[WORK_BYTES];

static void *make(void)
{
	errno = order(making);
	return errno ? NULL : making;
}

static int unmake(void *object)
{
	(void)object;
	return order("unmake");
}

static double cost_of_an_order(void)
{
	double samples[SAMPLES];

	for (int i = 0; i < SAMPLES; i++) {
		uint64_t before = thread_nanoseconds(), start = thread_nanoseconds();

		CHECK_EQ(order("nothing"), 0);
		samples[i] = thread_nanoseconds() - start - (start - before);
	}
	return median(samples, SAMPLES);
}

LONG_TEST(kernel_objects)
{
	static const char *const kinds[] = { "PD", "AH", "MR", "CQ", "SRQ", "QP" };
	char name[WORK_BYTES];

	open_control();
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		snprintf(making, sizeof(making), "make %s", kinds[i]);
		snprintf(name, sizeof(name), "kernel %s", kinds[i]);
		measure_object(&(struct object_kind){ name, make, unmake, cost_of_an_order() });
	}
}

static double read_number(const char *name)
{
	char line[WORK_BYTES];

	read_line(FILES, name, line, sizeof(line));
	return atof(line);
}

/* The scenario has put a probe on each fence of the driver's, or on none. */
static double fences_so_far(void)
{
	FILE *profile = fopen("/sys/kernel/debug/tracing/kprobe_profile", "r");
	double sum = 0, hits;

	CHECK(profile);
	while (fscanf(profile, "%*s %lf %*f", &hits) == 1)
		sum += hits;
	fclose(profile);
	return sum;
}

static void run_rounds(const char *what, int batch)
{
	char words[WORK_BYTES];

	snprintf(words, sizeof(words), "%s %d", what, batch);
	step("%s", words);
	for (int i = 0; i < ROUNDS; i++)
		CHECK_EQ(order(words), 0);
}

/* The module times each call with interrupts off, so each round counts the same. */
static void print_calls(const char *work, int batch, double instructions)
{
	char name[WORK_BYTES];

	snprintf(name, sizeof(name), batch > 1 ? "kernel %s, each of %d" : "kernel %s", work,
		 batch);
	figure(name, "instructions", instructions / batch);
}

static void measure_requests(const char *what, int batch)
{
	char work[WORK_BYTES];

	run_rounds(what, batch);
	snprintf(work, sizeof(work), "%s and poll", what);
	print_calls(work, batch, read_number("post_send") + read_number("poll_send"));
}

LONG_TEST(kernel_data)
{
	open_control();
	for (int batch = 1; batch <= 16; batch *= 16) {
		measure_requests("send", batch);
		print_calls("post receive", batch, read_number("post_recv"));
		print_calls("poll receive", batch, read_number("poll_recv"));
		measure_requests("gather", batch);
		measure_requests("write", batch);
		measure_requests("datagram", batch);
		run_rounds("shared", batch);
		print_calls("post to SRQ", batch, read_number("post_recv"));
		print_calls("poll from SRQ", batch, read_number("poll_recv"));
		run_rounds("spread", batch);
		print_calls("poll send of 64 QPs", batch, read_number("poll_send"));
		print_calls("poll receive of 64 QPs", batch, read_number("poll_recv"));
	}
	measure_requests("register", 1);
	print_calls("map 16 pages", 1, read_number("map"));
	run_rounds("idle", 1);
	print_calls("poll an empty CQ", 1, read_number("poll_send"));
	print_calls("arm CQ", 1, read_number("arm"));
}

/* A write has no receive, so these are a request's own and its completion's. */
LONG_TEST(fences)
{
	const char *work = "kernel write and poll";
	struct meter meter;
	double before, rounds;

	open_control();
	before = fences_so_far();
	rounds = read_number("rounds");
	meter_start(&meter);
	run_rounds("write", 1);
	rounds = read_number("rounds") - rounds;
	meter_stop(&meter, NULL, rounds);
	figure(work, "fences", (fences_so_far() - before) / rounds);
	figure(work, "register writes", meter.register_writes);
}
