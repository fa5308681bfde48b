// SPDX-License-Identifier: GPL-2.0
/* Makes a valid command wrong in a few places, with no knowledge of its fields. */
#include <limits.h>

#include "command.h"

#define MAX_FAULTS	3
#define MAX_EXTRA_WORDS	8
#define SMALL_NUMBERS	17

static uint64_t edge_value(uint64_t old, size_t bytes)
{
	uint64_t bit = 1ULL << random_below(bytes * CHAR_BIT);
	uint64_t limit = ANY_OF(dev.attr.max_qp_wr, dev.attr.max_sge, dev.attr.max_cqe,
				dev.attr.max_srq_wr, dev.attr.max_srq_sge, dev.attr.max_pkeys,
				dev.attr.max_qp_rd_atom, dev.attr.max_qp_init_rd_atom);
	uint64_t small = random_below(SMALL_NUMBERS);

	return ANY_OF(0, UINT64_MAX, bit, bit - 1, old ^ bit, old ^ bit, old + 1, old - 1, small,
		      small, limit, limit + 1, random_word());
}

/* The lab's machines are little-endian. */
static void mutate_field(struct part *part)
{
	size_t bytes = ANY_OF(1, 1, 2, 4, 4, 4, 8);
	uint64_t value = 0;
	uint8_t *field;

	if (part->len < bytes)
		return;
	field = part->bytes + random_below(part->len / bytes) * bytes;
	memcpy(&value, field, bytes);
	value = edge_value(value, bytes);
	memcpy(field, &value, bytes);
}

static size_t other_length(size_t len)
{
	size_t longer = len + (1 + random_below(MAX_EXTRA_WORDS)) * sizeof(uint32_t);

	return MIN(ANY_OF(0, random_below(len + 1), len + 1, longer, longer), PART_BYTES);
}

static void mutate_length(struct part *part)
{
	size_t len = other_length(part->len);

	if (len < part->len)
		memset(part->bytes + len, 0, part->len - len);
	else if (len > part->len && one_in(2))
		part->bytes[part->len + random_below(len - part->len)] = 1;
	part->len = len;
}

static void mutate_once(struct command *command)
{
	enum { CORE, DRIVER, CORE_LEN, DRIVER_LEN, CORE_ROOM, DRIVER_ROOM, REPLY, ATTR };

	switch (ANY_OF(CORE, CORE, CORE, CORE, CORE, CORE, CORE, CORE, DRIVER, DRIVER, DRIVER,
		       DRIVER, CORE_LEN, DRIVER_LEN, DRIVER_LEN, DRIVER_LEN, CORE_ROOM, DRIVER_ROOM,
		       REPLY, ATTR)) {
	case CORE:
		mutate_field(&command->core);
		break;
	case DRIVER:
		mutate_field(command->driver.len ? &command->driver : &command->core);
		break;
	case CORE_LEN:
		/* In a legacy write() the core's part ends where the kernel says. */
		if (command->way != BY_WRITE || command->verb->number > UINT8_MAX)
			mutate_length(&command->core);
		break;
	case DRIVER_LEN:
		mutate_length(&command->driver);
		break;
	case CORE_ROOM:
		if (command->core_room)
			command->core_room = other_length(command->core_room);
		break;
	case DRIVER_ROOM:
		command->driver_room = other_length(command->driver_room);
		break;
	case REPLY:
		command->reply_is_unmapped = true;
		break;
	default:
		command->mutates_an_attr = true;
	}
}

void mutate(struct command *command)
{
	for (int left = 1 + random_below(MAX_FAULTS); left; left--)
		mutate_once(command);
}

/* Leaves one out, or changes its length. */
void mutate_attr(struct method *method)
{
	struct ib_uverbs_attr *attr = &method->attrs[random_below(method->header->num_attrs)];

	if (one_in(2))
		*attr = method->attrs[--method->header->num_attrs];
	else
		attr->len = random_below(ATTR_BYTES);
}
