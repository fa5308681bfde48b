// SPDX-License-Identifier: GPL-2.0
/* Rounds of commands. Each opens the device, and closes it with all that it has made. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

#include "command.h"
#include "lib/pages.h"

#define FIXED_ROUNDS	8
/* Past the fixed rounds, for a verb that chance has kept from one of its outcomes */
#define MOST_ROUNDS	40
#define SPARE_CONTEXTS	50
#define ROUND_COMMANDS	400
#define MAX_VERBS	64

struct tally {
	const struct verb *verb;
	unsigned long accepted[WAYS];
	unsigned long accepted_mutated;
	unsigned long refused;
};

static const char *const way_names[WAYS] = { "write", "wrapper", "method" };
/* The first is for the context. */
static struct tally tallies[MAX_VERBS] = { { .verb = &context_verb } };
static size_t nr_verbs = 1;
static unsigned int total_weight;
static unsigned long commands_sent;

static void enlist(const struct verb *verb)
{
	for (; verb->name; verb++) {
		if (verb->offered && !verb->offered())
			continue;
		CHECK(nr_verbs < MAX_VERBS);
		tallies[nr_verbs++].verb = verb;
		total_weight += verb->weight;
	}
}

static struct tally *any_verb(void)
{
	size_t left = random_below(total_weight);
	struct tally *tally = &tallies[1];

	for (; left >= tally->verb->weight; tally++)
		left -= tally->verb->weight;
	return tally;
}

static size_t ways_of(const struct verb *verb)
{
	return verb->as_method ? WAYS : BY_METHOD;
}

static void check_lengths(const struct command *command)
{
	if (!command->driver_needs)
		return;
	if (command->driver.len < command->driver_needs)
		fail("the driver took %zu bytes for %zu", command->driver.len,
		     command->driver_needs);
	if (!command->is_extensible)
		return;
	for (size_t i = command->driver_needs; i < command->driver.len; i++)
		if (command->driver.bytes[i])
			fail("the driver took a request of %zu bytes with byte %zu set",
			     command->driver_needs, i);
}

/* Above all, none of the numbers that the kernel keeps for itself, or that mean a dead card. */
static void check_error(int error)
{
	if (error == EIO || error == ENODEV || error > EHWPOISON)
		fail("the command ended with error %d, %s", error, strerror(error));
}

/* Returns whether the command was accepted. */
static bool send_one(int fd, struct tally *tally)
{
	const struct verb *verb = tally->verb;
	struct command command = { .verb = verb, .way = random_below(ways_of(verb)) };
	bool mutated = one_in(2);
	size_t whole_reply;
	int error;

	memory_renew();
	if (!verb->draft(&command))
		return false;
	whole_reply = command.core_room;
	if (mutated)
		mutate(&command);
	if (verb->review)
		verb->review(&command);

	step("command %lu, %s by %s", ++commands_sent, verb->name, way_names[command.way]);
	error = submit(fd, &command);
	if (error) {
		check_error(error);
		tally->refused++;
		return false;
	}

	check_lengths(&command);
	tally->accepted[command.way]++;
	tally->accepted_mutated += mutated;
	/* An extended command may go without its reply. The generator then does not learn of it. */
	if (verb->note && (command.core_room >= whole_reply || command.way == BY_METHOD))
		verb->note(&command);
	return true;
}

static int open_context(void)
{
	uint64_t deadline = wait_begin();
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/dev/infiniband/%s", dev.device->dev_name);
	for (;;) {
		int fd = open(path, O_RDWR);

		CHECK(fd >= 0);
		if (send_one(fd, &tallies[0]))
			return fd;
		close(fd);
		wait_more(deadline, "a context");
	}
}

static void run_round(void)
{
	unsigned long last = commands_sent + ROUND_COMMANDS;
	long pinned = own_pinned_kib();
	int fd = open_context();

	objects_forget();
	while (commands_sent < last)
		send_one(fd, any_verb());
	step("closing the device after command %lu", commands_sent);
	CHECK_EQ(close(fd), 0);
	CHECK_EQ(own_pinned_kib(), pinned);
}

static void print_tallies(void)
{
	printf("# %lu commands\n# %-16s %s\n", commands_sent, "",
	       "refused  accepted: write  wrapper   method  (mutated)");
	for (const struct tally *tally = tallies; tally < tallies + nr_verbs; tally++)
		printf("# %-16s %7lu %16lu %8lu %8lu %10lu\n", tally->verb->name, tally->refused,
		       tally->accepted[BY_WRITE], tally->accepted[BY_WRAPPER],
		       tally->accepted[BY_METHOD], tally->accepted_mutated);
}

static const struct tally *first_unfinished(void)
{
	for (const struct tally *tally = tallies; tally < tallies + nr_verbs; tally++) {
		if (!tally->refused)
			return tally;
		for (size_t way = 0; way < ways_of(tally->verb); way++)
			if (!tally->accepted[way])
				return tally;
	}
	return NULL;
}

TEST(commands_that_are_spoiled_harm_nothing)
{
	struct end *bystander = pair_connected(SHAPE());
	const struct tally *unfinished;
	int rounds = 0;

	enlist(basic_verbs);
	enlist(queue_verbs);
	enlist(qp_verbs);
	enlist(transition_verbs);
	enlist(packet_verbs);
	for (int i = 0; i < SPARE_CONTEXTS; i++)
		CHECK_EQ(close(open_context()), 0);
	do {
		run_round();
		send_message(bystander, KIB);
		unfinished = first_unfinished();
	} while (++rounds < (unfinished ? MOST_ROUNDS : FIXED_ROUNDS) || enduring());

	print_tallies();
	if (unfinished)
		fail("%s was never refused, or by one way never accepted", unfinished->verb->name);
}
