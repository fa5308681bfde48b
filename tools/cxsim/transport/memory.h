/* SPDX-License-Identifier: GPL-2.0 */
/* Access to registered memory, with each key, domain, right and bound checked. */
#ifndef CXSIM_TRANSPORT_MEMORY_H
#define CXSIM_TRANSPORT_MEMORY_H

#include "objects/mpt.h"
#include "transport/wqe.h"

/* On whose behalf memory is touched. */
struct accessor {
	struct card *card;
	u32 pd;
	u32 qp;
	bool may_use_reserved_key;
};

bool memory_permits(const struct accessor *who, u32 key, u64 address, u64 length,
		    enum right right);
bool memory_access(const struct accessor *who, u32 key, u64 address, void *data, size_t length,
		   enum right right, enum direction way);

bool list_permits(const struct accessor *who, const struct segment_list *list, enum right right);
/* The range must lie within the list. */
bool list_gather(const struct accessor *who, const struct segment_list *list, u64 offset,
		 void *data, size_t length);
bool list_scatter(const struct accessor *who, const struct segment_list *list, u64 offset,
		  const void *data, size_t length);

/* The operations that change what a key grants. Each returns false if it is refused. */
bool key_bind(const struct accessor *who, const u8 *wqe);
bool key_fast_register(const struct accessor *who, const u8 *wqe);
bool key_invalidate(const struct accessor *who, u32 key, bool remote);

#endif
