// SPDX-License-Identifier: GPL-2.0
/* Runs each case of each step, and marks its input in the trace. */
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>

#include "loose.h"

#define READ_ONLY_BASE	0x280000000000UL
#define READ_ONLY_BYTES	(64 * PAGE)
#define DRIVER_BYTES	128
#define FNV_OFFSET	0xcbf29ce484222325
#define FNV_PRIME	0x100000001b3

struct ib_uverbs_query_device_resp limits;

static uint32_t seed;

static struct {
	/* The case takes the offered value of this number. */
	unsigned int number;
	unsigned int offered;
	/* The value spills, so the case runs again with the value cut to its field. */
	bool spills;
	bool cuts;
} current;

void describe(const char *word)
{
	mark_trace("input:%s", word);
}

unsigned int rotate(unsigned int count)
{
	return ((uint64_t)seed + current.number) % count;
}

uint64_t draw_wide(uint64_t least, unsigned int bits)
{
	unsigned int length = draw(64 - __builtin_clzll(least | 1), bits);
	uint64_t value;

	draw_bytes(&value, sizeof(value));
	value = (value | 1ULL << 63) >> (64 - length);
	return value < least ? least : value;
}

/* Which of the next @count values this case takes, or -1. */
static int take_one_of(unsigned int count)
{
	unsigned int first = current.offered;

	current.offered += count;
	return current.number >= first && current.number < current.offered ?
	       (int)(current.number - first) : -1;
}

bool loose_case(const char *name)
{
	if (take_one_of(1) < 0)
		return false;
	describe(name);
	return true;
}

bool loosen(const struct offer *offer)
{
	int choice = take_one_of(offer->count);
	uint64_t value = 0;

	if (choice < 0)
		return false;
	memcpy(&value, &offer->values[choice], offer->field.length);
	if (current.cuts) {
		value &= (1ULL << offer->bits) - 1;
	} else if (offer->bits && value >> offer->bits) {
		current.spills = true;
		mark_trace("spills:%s", offer->context_field);
	}
	memcpy(offer->field.bytes, &value, offer->field.length);
	mark_trace("input:%s=0x%" PRIx64, offer->name, value);
	return true;
}

bool flip_flags(const char *name, struct part field, unsigned int known)
{
	int choice = take_one_of(known + 1);
	unsigned int bit = choice;

	if (choice < 0)
		return false;
	if (bit == known)
		bit = draw(known, CHAR_BIT * field.length - 1);
	((uint8_t *)field.bytes)[bit / CHAR_BIT] ^= 1 << bit % CHAR_BIT;
	mark_trace("input:%s^0x%llx", name, 1ULL << bit);
	return true;
}

uint64_t read_only_pages(void)
{
	return READ_ONLY_BASE;
}

void loosen_address(const char *name, __u64 *address)
{
	const struct {
		const char *how;
		uint64_t address;
	} choices[] = {
		{ "=null", 0 },
		{ "=read_only", READ_ONLY_BASE },
		{ "+2", *address + 2 },
		{ "+64", *address + 64 },
	};
	int choice = take_one_of(ARRAY_SIZE(choices));

	if (choice < 0)
		return;
	*address = choices[choice].address;
	mark_trace("input:%s%s", name, choices[choice].how);
}

int try_lengths(const struct call *valid)
{
	size_t word = valid->command & IB_USER_VERBS_CMD_FLAG_EXTENDED ? 8 : 4;
	size_t data_bytes = valid->driver_request.length, reply_bytes = valid->driver_reply_length;
	uint8_t data[DRIVER_BYTES] = {};
	struct call loose = *valid;
	uint64_t data_tail = 0;

	if (data_bytes) {
		memcpy(data, valid->driver_request.bytes, data_bytes);
		LOOSE(data_bytes, 0);
	}
	if (valid->driver_request.length > word)
		LOOSE(data_bytes, data_bytes - word);
	if (LOOSE(data_tail, 0, draw_wide(1, 64))) {
		memcpy(data + data_bytes, &data_tail, sizeof(data_tail));
		data_bytes += sizeof(data_tail);
	}
	if (reply_bytes)
		LOOSE(reply_bytes, 0);
	if (valid->driver_reply_length > word)
		LOOSE(reply_bytes, word);
	if (valid->reply.length)
		LOOSE(reply_bytes, valid->driver_reply_length + 8);

	loose.driver_request = (struct part){ data, data_bytes };
	loose.driver_reply_length = reply_bytes;
	loose.may_fail = true;
	return call(&loose);
}

/* No case depends on what an earlier one drew, which may differ with the driver. */
static void seed_case(const struct step *step)
{
	char text[LINE_BYTES];
	uint64_t hash = FNV_OFFSET;

	snprintf(text, sizeof(text), "%u %u %s", seed, current.number, step->name);
	for (const char *at = text; *at; at++)
		hash = (hash ^ *at) * FNV_PRIME;
	random_seed(hash ^ hash >> 32);
}

static void run_case(const struct step *step, bool cuts)
{
	current.offered = 0;
	current.spills = false;
	current.cuts = cuts;
	seed_case(step);
	mark_trace("step:%s/%u%s", step->name, current.number, cuts ? "/cut" : "");
	memory_reset();
	context_open();
	step->run(step->variant);
	context_close();
}

static void run_steps(const struct step *step, const char *pattern)
{
	for (; step->name; step++) {
		if (fnmatch(pattern, step->name, 0))
			continue;
		step_name = step->name;
		current.number = 0;
		do {
			run_case(step, false);
			if (current.spills)
				run_case(step, true);
		} while (current.number++ < current.offered);
	}
}

static void set_up(void)
{
	struct ib_uverbs_query_device request;

	script_set_up();
	map_read_only_pages(READ_ONLY_BASE, READ_ONLY_BYTES);
	step_name = "limits";
	mark_trace("step:limits");
	quiet_set_up = true;
	if (ethernet)
		read_gid_tables();
	else
		set_second_guid(SECOND_GUID);
	context_open();
	CALL(COMMAND(QUERY_DEVICE), PART(request), .reply = PART(limits));
	context_close();
}

static uint32_t parse_seed(const char *text)
{
	char *end;
	unsigned long long number = strtoull(text, &end, 10);

	if (end == text || *end || number > UINT32_MAX)
		errx(EXIT_FAILURE, "a seed is a number from 0 to %u, not '%s'", UINT32_MAX, text);
	return number;
}

int main(int argc, char **argv)
{
	const char *pattern = argc > 2 ? argv[2] : "*";

	if (argc < 2 || argc > 3)
		errx(EXIT_FAILURE, "usage: %s SEED [STEP-PATTERN], in a guest", argv[0]);
	seed = parse_seed(argv[1]);

	set_up();
	run_steps(device_steps, pattern);
	run_steps(memory_steps, pattern);
	run_steps(queue_steps, pattern);
	run_steps(create_qp_steps, pattern);
	run_steps(modify_qp_steps, pattern);
	if (ethernet)
		run_steps(ethernet_steps, pattern);
	mark_trace("step:take_down");
	if (!ethernet)
		set_second_guid(0);
	return exit_status;
}
