// SPDX-License-Identifier: GPL-2.0
/* Runs a verb once for each of its steps, with that step made to fail. */
#include <fcntl.h>
#include <stdio.h>

#include "snapshot.h"
#include "lib/model.h"
#include "sweep.h"

#define ROUND_SECONDS	300
#define NAME_BYTES	40
#define COMMAND_KEY	"\"command\": {"

/* When one of these fails, mlx4_core resets the card. reset.c has their tests. */
static const char closing[] = " 2RST_QP HW2SW_CQ HW2SW_MPT HW2SW_SRQ SYNC_TPT UNMAP_ICM ";
/* mlx4_core and mlx4_en send these by the clock. */
static const char periodic[] = " DUMP_ETH_STATS QUERY_IF_STAT QUERY_PORT SENSE_PORT ";
/* This may be a trap's, and not the verb's. */
static const char shared[] = " MAD_IFC ";

struct tally {
	int errors;
	int absorbed;
};

static bool is_listed(const char *list, const char *name)
{
	char word[NAME_BYTES + sizeof("  ")];

	snprintf(word, sizeof(word), " %s ", name);
	return list && strstr(list, word);
}

void fail_command(int nth, const char *name)
{
	model_ask("command fail %d %s", nth, name);
}

bool command_has_failed(void)
{
	bool struck = strstr(model_ask("command status"), "struck");

	model_ask("command clear");
	return struck;
}

/* The kernel counts down in this file. */
static int countdown(void)
{
	static int fd;

	fd = fd ?: open("/proc/thread-self/fail-nth", O_RDWR);
	if (fd < 0)
		fail("only the debug kernel can fail an allocation");
	return fd;
}

static void fail_allocation(int nth)
{
	char text[NAME_BYTES];
	int length = sprintf(text, "%d", nth);

	CHECK_EQ(pwrite(countdown(), text, length, 0), length);
}

static bool allocation_has_failed(void)
{
	char text[NAME_BYTES] = {};

	CHECK(pread(countdown(), text, sizeof(text) - 1, 0) > 0);
	fail_allocation(0);
	return !atoi(text);
}

static void prove_and_undo(const struct trial *trial)
{
	if (trial->prove)
		trial->prove();
	trial->undo();
}

/* @command is NULL for an allocation. Returns whether there was an @nth. */
static bool run_round(const struct trial *trial, const char *command, int nth, struct tally *tally)
{
	char *at_rest, *before;
	bool struck;
	int error;

	alarm(ROUND_SECONDS);
	unmap_new_qp_numbers();
	at_rest = resource_snapshot();
	if (trial->prepare)
		trial->prepare();
	before = trial->prepare ? resource_snapshot() : strdup(at_rest);
	step("%s %d", command ?: "allocation", nth);
	command ? fail_command(nth, command) : fail_allocation(nth);
	error = trial->attempt();
	struck = command ? command_has_failed() : allocation_has_failed();

	if (!struck || trial->never_fails) {
		CHECK_EQ(error, 0);
		tally->absorbed += struck;
	} else if (error) {
		tally->errors++;
		expect_snapshot(before, 0);
		if (trial->prove_unchanged)
			trial->prove_unchanged();
		step("the next try, after %s %d", command ?: "allocation", nth);
		CHECK_EQ(trial->attempt(), 0);
	} else {
		tally->absorbed++;
		if (command && !is_listed(trial->absorbed, command) && !is_listed(shared, command))
			fail("the command failed, and the caller was not told");
	}
	prove_and_undo(trial);
	expect_snapshot(at_rest, KEPT_ICM_PAGES);
	free(at_rest);
	free(before);
	return struck;
}

static int sweep_one(const struct trial *trial, const char *command)
{
	struct tally tally = {};

	for (int nth = 1; run_round(trial, command, nth, &tally); nth++)
		;
	printf("# %s: %d errors, %d absorbed\n", command ?: "allocations", tally.errors,
	       tally.absorbed);
	return trial->never_fails ? tally.absorbed : tally.errors;
}

/* Commands are chosen by name, so that those of others do not shift the count. */
static int sweep_commands(const struct trial *trial, const char *before, char *after)
{
	char *rest = strstr(after, COMMAND_KEY), name[NAME_BYTES];
	int errors = 0;

	CHECK(rest);
	strsep(&rest, "\n");
	/* Each line has a command's name and count. */
	for (char *line; (line = strsep(&rest, "\n")) && sscanf(line, " \"%39[^\"]", name) == 1;)
		if (!strstr(before, line) && !is_listed(closing, name) &&
		    (!is_listed(periodic, name) || is_listed(trial->own, name)))
			errors += sweep_one(trial, name);
	return errors;
}

void sweep(enum fault fault, const struct trial *trial)
{
	char *before, *after;

	step("without a fault");
	unmap_new_qp_numbers();
	if (trial->prepare)
		trial->prepare();
	before = strdup(model_ask("counters"));
	CHECK_EQ(trial->attempt(), 0);
	after = strdup(model_ask("counters"));
	prove_and_undo(trial);

	if (!(fault == COMMAND ? sweep_commands(trial, before, after) : sweep_one(trial, NULL)))
		fail("no fault has reached the verb");
	free(before);
	free(after);
}

void *made;
static void *(*creator)(void);
static enum kind kind_made;

static int attempt_creation(void)
{
	errno = 0;
	made = creator();
	CHECK(made || errno);
	return made ? 0 : errno;
}

static void undo_creation(void)
{
	destroy(keep(kind_made, made));
}

void sweep_creation(enum fault fault, enum kind kind, void *(*create)(void), void (*prove)(void))
{
	creator = create;
	kind_made = kind;
	sweep(fault, TRIAL(.attempt = attempt_creation, .prove = prove, .undo = undo_creation));
}
