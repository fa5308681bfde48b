/* SPDX-License-Identifier: GPL-2.0 */
/* Declaring tests, and ending them with a verdict. */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "random.h"

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define PRINTF_LIKE		__attribute__((__format__(__printf__, 1, 2)))
#define AT_STARTUP		__attribute__((__constructor__))

/* The link layer that a test needs. On any other, the test is left out of the TAP plan. */
enum link { ANY_LINK, INFINIBAND, ETHERNET, ETHERNET_BESIDE_INFINIBAND };

struct test {
	const char *name;
	void (*run)(void);
	bool is_long;
	enum link link;
	struct test *next;
};

void test_register(struct test *test);

#define DEFINE_TEST(id, slow, link)						\
	static void test_##id(void);						\
	static void AT_STARTUP register_##id(void)				\
	{									\
		static struct test test = { #id, test_##id, slow, link, NULL };	\
										\
		test_register(&test);						\
	}									\
	static void test_##id(void)

/* A name that begins with strict_ marks a rule that mlx4_ib does not keep. */
#define TEST(id)	DEFINE_TEST(id, false, ANY_LINK)
#define LONG_TEST(id)	DEFINE_TEST(id, true, ANY_LINK)
#define IB_TEST(id)	DEFINE_TEST(id, false, INFINIBAND)
#define ETH_TEST(id)	DEFINE_TEST(id, false, ETHERNET)
#define MIXED_TEST(id)	DEFINE_TEST(id, false, ETHERNET_BESIDE_INFINIBAND)

/* fail() and skip() end the test's process. */
_Noreturn void fail(const char *format, ...) PRINTF_LIKE;
_Noreturn void skip(const char *reason);

/* Names the current step of the test; a failure or a timeout prints the name. */
void step(const char *format, ...) PRINTF_LIKE;

void check_true(bool holds, const char *text, const char *file, int line);
void check_equal(int64_t got, int64_t want, const char *text, const char *file, int line);

#define CHECK(condition)	check_true(condition, #condition, __FILE__, __LINE__)
#define CHECK_EQ(got, want)	check_equal(got, want, #got, __FILE__, __LINE__)

/* For polling loops: yields the CPU, and fails once @deadline has passed. */
uint64_t wait_begin(void);
void wait_more(uint64_t deadline, const char *what);

/* True until --seconds have passed. A stress test runs its fixed rounds, then until false. */
bool enduring(void);

/* Timeout of a wait: ample for an emulated guest on a busy machine. */
#define WAIT_SECONDS	20

/* Written by the test's processes, read by the runner. */
struct verdict {
	enum { UNDECIDED, PASSED, SKIPPED, FAILED } outcome;
	char message[512];
	char step[128];
};

void harness_begin(struct verdict *shared, const char *name, uint64_t seed);
void endurance_begin(unsigned int seconds);

#endif
