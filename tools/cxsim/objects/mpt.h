/* SPDX-License-Identifier: GPL-2.0 */
/* The memory protection table: regions and windows, each found by its key. */
#ifndef CXSIM_OBJECTS_MPT_H
#define CXSIM_OBJECTS_MPT_H

#include "objects/icm.h"

enum right {
	RIGHT_LOCAL_READ	= BIT(0),
	RIGHT_LOCAL_WRITE	= BIT(1),
	RIGHT_REMOTE_READ	= BIT(2),
	RIGHT_REMOTE_WRITE	= BIT(3),
	RIGHT_ATOMIC		= BIT(4),
	RIGHT_BIND		= BIT(5),
	RIGHTS_REMOTE		= RIGHT_REMOTE_READ | RIGHT_REMOTE_WRITE | RIGHT_ATOMIC,
};

struct mpt {
	u32 key;
	u32 pd;
	unsigned int rights;
	u64 start;
	u64 length;
	bool free;		/* grants nothing until it is registered or bound */
	bool local_invalidate;
	bool remote_invalidate;

	/* A region */
	bool is_region;
	bool physical;
	bool fast_register;
	u32 max_pages;
	struct paged_buffer pages;
	unsigned int windows;

	/* A window */
	bool is_type_2;
	u32 bound_qp;
	struct mpt *region;
	u64 region_address;	/* what @start stands for */
};

/* The entry that @key points at, whatever that entry's own key is now. */
struct mpt *mpt_slot(struct card *card, u32 key);
/* The entry that has @key, or NULL. */
struct mpt *mpt_find(struct card *card, u32 key);
void mpt_unbind(struct mpt *window);

#endif
