/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The differential test's script. A step builds a valid request, and offers loose values
 * for its fields with LOOSE(). The step runs once for each value on offer, with only that
 * value in place, and once with none. Each run is a case, and has a context to itself.
 */
#ifndef EQUIVALENCE_LOOSE_H
#define EQUIVALENCE_LOOSE_H

#include "../script.h"

/* Each ends with an empty entry. */
extern const struct step device_steps[], memory_steps[], queue_steps[], create_qp_steps[],
	modify_qp_steps[], ethernet_steps[];

extern struct ib_uverbs_query_device_resp limits;

struct offer {
	const char *name;
	struct part field;
	const uint64_t *values;
	size_t count;
	/* For a value that mlx4_ib lets spill: the field's width, and its name in commands.py */
	unsigned int bits;
	const char *context_field;
};

#define OFFER(target, ...) \
	.name = #target, .field = PART(target), .values = (const uint64_t[]){ __VA_ARGS__ }, \
	.count = ARRAY_SIZE(((const uint64_t[]){ __VA_ARGS__ }))

/* Each tells whether this case has taken one of its values. */
#define LOOSE(...)		loosen(&(struct offer){ OFFER(__VA_ARGS__) })
#define LOOSE_SPILLING(width, context_name, ...) \
	loosen(&(struct offer){ OFFER(__VA_ARGS__), width, context_name })
/* Flips each of the low @known bits, and one of the others. */
#define LOOSE_FLAGS(target, known)	flip_flags(#target, (struct part)PART(target), known)

#define ALL_ONES	UINT64_MAX

bool loosen(const struct offer *offer);
bool flip_flags(const char *name, struct part field, unsigned int known);
/* A case that is more than one value. */
bool loose_case(const char *name);
/* Adds a word to the description of the case. */
void describe(const char *word);
/* Below @count, and one more with each seed, so that @count seeds take every choice. */
unsigned int rotate(unsigned int count);
/* At least @least and below 2^@bits. Each bit length is as likely as any other. */
uint64_t draw_wide(uint64_t least, unsigned int bits);

/* Offers a null, a read-only and two misaligned addresses in place of a valid one. */
#define LOOSE_ADDRESS(target)	loosen_address(#target, &(target))
void loosen_address(const char *name, __u64 *address);
uint64_t read_only_pages(void);

#define NO_DRIVER_DATA	{}

/* The call is recorded, and may fail. */
#define TRY(...)	CALL(__VA_ARGS__, .may_fail = true)
/* Likewise, and offers driver data and room for the reply that are too short or too long. */
#define TRY_LENGTHS(...)	try_lengths(&(struct call){ __VA_ARGS__ })
int try_lengths(const struct call *valid);

#endif
