/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Stock kernels have no KUnit, so this is the little of it that the tests need.
 * One test runs at a time, in a thread that ends at the first failed check.
 */
#ifndef KVERBS_HARNESS_H
#define KVERBS_HARNESS_H

#include <linux/delay.h>
#include <linux/err.h>
#include <linux/jiffies.h>
#include <linux/types.h>

#define TIMEOUT	(30 * HZ)

struct test_case {
	const char *name;
	void (*run)(int variant);
	int variant;
	bool infiniband_only;
};

#define TEST(function)			{ #function, function }
#define VARIANT(function, name, value)	{ #function "_" name, function, value }
/* Tests that are not listed when the port is Ethernet. */
#define IB_TEST(function)		{ #function, function, 0, true }
#define IB_VARIANT(function, name, value) { #function "_" name, function, value, true }

/* Each table ends with an empty entry. */
extern const struct test_case cq_tests[], mad_tests[], mr_tests[], offload_tests[],
	opcode_tests[], port_tests[], qp_tests[], ring_tests[], srq_tests[];
/* Tests that wait for a fatal error, and so are not listed. */
extern const struct test_case fatal_tests[];
/* Tells the scenario that it may now inject the fatal error. */
extern bool awaits_fault;

void check_equal(const char *file, int line, const char *what, s64 actual, s64 expected);
void *check_pointer(const char *file, int line, const char *what, void *pointer);
void skip_unless(bool condition, const char *reason);

#define CHECK_EQ(actual, expected) \
	check_equal(KBUILD_BASENAME, __LINE__, #actual, actual, expected)
#define CHECK(condition) \
	check_equal(KBUILD_BASENAME, __LINE__, #condition, !!(condition), true)
#define CHECK_OK(call)		CHECK_EQ(call, 0)
#define CHECK_PTR(call)		check_pointer(KBUILD_BASENAME, __LINE__, #call, call)

/* Sleeps between tries: the card may be software that needs this processor. */
#define AWAIT(condition) do {							\
	unsigned long deadline = jiffies + TIMEOUT;				\
										\
	while (!(condition)) {							\
		check_equal(KBUILD_BASENAME, __LINE__, "in time: " #condition,	\
			    time_before(jiffies, deadline), true);		\
		usleep_range(200, 400);						\
	}									\
} while (0)

/* Has @undo called on @object when the test ends, last first. Returns @object. */
void *defer(int (*undo)(void *object), void *object);
/* Runs the deferred @undo of @object now. */
void release(void *object);
/* Zeroed, and freed when the test ends. */
void *test_alloc(size_t size);

/* Tells a reader of the card's trace what a range of bus addresses holds. */
void name_memory(const char *name, u64 address, size_t length);

#endif
