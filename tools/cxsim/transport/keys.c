// SPDX-License-Identifier: GPL-2.0
/* Work requests that change what a key grants: bind, fast registration, invalidation. */
#include "transport/memory.h"

enum {
	/* In the order of enum right */
	GRANT_RIGHTS		= FIELD(0x10, 31, 27),

	BIND_TYPE_2		= FLAG(0x14, 31),
	BIND_ZERO_BASED		= FLAG(0x14, 30),
	BIND_NEW_KEY		= FIELD(0x18, 31, 0),
	BIND_REGION_KEY		= FIELD(0x1c, 31, 0),
	BIND_ADDRESS		= 0x20,
	BIND_LENGTH		= 0x28,

	REGISTER_NEW_KEY	= FIELD(0x14, 31, 0),
	REGISTER_PAGE_LIST	= 0x18,
	REGISTER_START		= 0x20,
	REGISTER_LENGTH		= 0x28,
	REGISTER_LOG_PAGE	= FIELD(0x34, 20, 0),
};

#define PAGE_LIST_ALIGNMENT	64
#define PAGE_LIST_BOUNDARY	4096
/* A page list in the last 8 bytes of a page gives a card sporadic local protection errors. */
#define PAGE_LIST_LIMIT		(PAGE_LIST_BOUNDARY - MTT_BYTES)

static bool region_allows_window(const struct accessor *who, const struct mpt *region,
				 u64 address, u64 length, unsigned int rights)
{
	if (!region || !region->is_region || !(region->rights & RIGHT_BIND))
		return false;
	return memory_permits(who, region->key, address, length,
			      rights & (RIGHT_REMOTE_WRITE | RIGHT_ATOMIC) ? RIGHT_LOCAL_WRITE :
									     RIGHT_LOCAL_READ);
}

bool key_bind(const struct accessor *who, const u8 *wqe)
{
	struct mpt *window = mpt_slot(who->card, field_get(wqe, BIND_NEW_KEY));
	struct mpt *region = mpt_find(who->card, field_get(wqe, BIND_REGION_KEY));
	unsigned int rights = field_get(wqe, GRANT_RIGHTS) & RIGHTS_REMOTE;
	bool zero_based = field_get(wqe, BIND_ZERO_BASED);
	u64 address = load_be64(wqe + BIND_ADDRESS);
	u64 length = load_be64(wqe + BIND_LENGTH);

	if (!window || window->is_region || window->pd != who->pd ||
	    window->is_type_2 != field_get(wqe, BIND_TYPE_2))
		return false;
	if (window->is_type_2 ? !window->free || !length : zero_based)
		return false;
	/* A length of zero unbinds a window of type 1. */
	if (length && !region_allows_window(who, region, address, length, rights))
		return false;

	mpt_unbind(window);
	window->key = field_get(wqe, BIND_NEW_KEY);
	window->rights = rights;
	window->start = zero_based ? 0 : address;
	window->length = length;
	window->region_address = address;
	window->bound_qp = who->qp;
	window->free = false;
	if (length) {
		window->region = region;
		region->windows++;
	}
	return true;
}

static bool copy_page_list(struct card *card, const struct paged_buffer *pages, u64 list,
			   unsigned int count)
{
	u8 entries[PAGE_LIST_LIMIT];

	if (list % PAGE_LIST_ALIGNMENT ||
	    !range_fits(list % PAGE_LIST_BOUNDARY, (u64)count * MTT_BYTES, PAGE_LIST_LIMIT)) {
		violation(card->name, "malformed_wqe",
			  "a list of %u pages at %#lx is misaligned or reaches its page's end",
			  count, list);
		return false;
	}
	if (count && !dma_read(&card->pci, list, entries, count * MTT_BYTES))
		return false;

	for (size_t at = 0; at < count * MTT_BYTES; at += MTT_BYTES)
		if (!icm_access(card, card->setup.mtt_base + pages->mtt + at, entries + at,
				MTT_BYTES, TO_HOST))
			return false;
	return true;
}

bool key_fast_register(const struct accessor *who, const u8 *wqe)
{
	struct mpt *region = mpt_slot(who->card, field_get(wqe, REGISTER_NEW_KEY));
	unsigned int log_page = field_get(wqe, REGISTER_LOG_PAGE);
	u64 start = load_be64(wqe + REGISTER_START);
	u64 length = load_be64(wqe + REGISTER_LENGTH);
	u64 span;

	if (!region || !region->fast_register || !region->free || region->pd != who->pd ||
	    log_page < LOG_SMALLEST_PAGE || log_page > LOG_LARGEST_PAGE)
		return false;
	if (!range_fits(start % BIT_ULL(log_page), length, (u64)region->max_pages << log_page))
		return false;

	span = start % BIT_ULL(log_page) + length;
	region->pages.log_page = log_page;
	if (!copy_page_list(who->card, &region->pages, load_be64(wqe + REGISTER_PAGE_LIST),
			    div_round_up(span, BIT_ULL(log_page))) ||
	    !paged_check(who->card, &region->pages, span))
		return false;

	region->key = field_get(wqe, REGISTER_NEW_KEY);
	region->rights = field_get(wqe, GRANT_RIGHTS);
	region->start = start;
	region->length = length;
	region->free = false;
	who->card->counters[COUNT_FAST_REGISTRATIONS]++;
	return true;
}

bool key_invalidate(const struct accessor *who, u32 key, bool remote)
{
	struct mpt *mpt = mpt_find(who->card, key);

	if (!mpt || mpt->pd != who->pd || mpt->windows ||
	    !(remote ? mpt->remote_invalidate : mpt->local_invalidate))
		return false;
	if (remote && mpt->is_type_2 && !mpt->free && mpt->bound_qp != who->qp)
		return false;

	mpt_unbind(mpt);
	mpt->free = true;
	who->card->counters[remote ? COUNT_REMOTE_INVALIDATIONS : COUNT_LOCAL_INVALIDATIONS]++;
	return true;
}
