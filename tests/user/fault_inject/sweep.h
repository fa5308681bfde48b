/* SPDX-License-Identifier: GPL-2.0 */
/* Runs a verb once for each of its steps, with that step made to fail. */
#ifndef FAILURE_TEST_SWEEP_H
#define FAILURE_TEST_SWEEP_H

#include "lib/fixture.h"

enum fault { COMMAND, ALLOCATION };

struct trial {
	/* Before each round, for what @undo destroys. Optional. */
	void (*prepare)(void);
	/* Returns 0 or an errno. It must not allocate more than the verb does. */
	int (*attempt)(void);
	/* After a success: shows that the result works. Optional. */
	void (*prove)(void);
	/* After a failure: shows that the old state still holds. Optional. */
	void (*prove_unchanged)(void);
	/* After a success: goes back to before it. */
	void (*undo)(void);
	/* Commands whose failure need not reach the caller, between spaces */
	const char *absorbed;
	/* Commands that are the verb's own here, though elsewhere the clock sends them */
	const char *own;
	/* The verb must absorb each failure. */
	bool never_fails;
};

#define TRIAL(...)	(&(const struct trial){ __VA_ARGS__ })

/*
 * Each failure must give an error, leak no resource, and let the next try work.
 * The kernel may do without an allocation, and the result must then work.
 */
void sweep(enum fault fault, const struct trial *trial);

/* For a verb that returns an object. While it exists, it is in @made. */
extern void *made;
void sweep_creation(enum fault fault, enum kind kind, void *(*create)(void), void (*prove)(void));

/* Makes the next QP one that the card needs more memory for, and so a command. */
void leave_mapped_qp_numbers(enum fault fault);
/* Makes that so again, after a QP has come and gone. */
void unmap_new_qp_numbers(void);

void fail_command(int nth, const char *name);
/* Ends the plan, and tells whether the command came. */
bool command_has_failed(void);

/* Two tests of one body: command_ID and allocation_ID. */
#define SWEEP(id, link)							\
	static void sweep_##id(enum fault fault);			\
	enum { link_##id = link };					\
	DEFINE_TEST(command_##id, false, (int)link_##id)		\
	{								\
		sweep_##id(COMMAND);					\
	}								\
	DEFINE_TEST(allocation_##id, false, (int)link_##id)		\
	{								\
		sweep_##id(ALLOCATION);					\
	}								\
	static void sweep_##id(enum fault fault)

#define SWEEP_WITHOUT_COMMANDS(id, link)				\
	static void sweep_##id(enum fault fault);			\
	DEFINE_TEST(allocation_##id, false, link)			\
	{								\
		sweep_##id(ALLOCATION);					\
	}								\
	static void sweep_##id(enum fault fault)

#endif
