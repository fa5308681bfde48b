// SPDX-License-Identifier: GPL-2.0
/* What the generator knows to exist in its context, and the memory that it offers. */
#include <sys/mman.h>

#include "command.h"

/* The kernel hands out the lowest free handle, and a round has fewer commands than this. */
#define MAX_HANDLES	1024
/*
 * A mutated address must find no other memory of ours, or a page is pinned twice. So these
 * differ in both halves from each other, and from any power of two.
 */
#define RING_AREA	0x2a5350000000ULL
#define RECORD_AREA	0x1c35a3000000ULL
#define READ_ONLY_AREA	(RING_AREA + RING_AREA_BYTES)
#define SMALL_AREA_BYTES (2 * dev.page_size)
#define RING_STARTS	4

static struct object objects[MAX_HANDLES];
static uint32_t handles_used;
static bool rings_are_fresh, records_are_mapped;

void objects_forget(void)
{
	memset(objects, 0, handles_used * sizeof(*objects));
	handles_used = 0;
}

struct object *object_add(enum kind kind, uint32_t handle)
{
	handles_used = MAX(handles_used, handle + 1);
	objects[handle] = (struct object){ .alive = true, .kind = kind, .handle = handle };
	return &objects[handle];
}

struct object *object_at(enum kind kind, uint32_t handle)
{
	if (handle >= handles_used || !objects[handle].alive || objects[handle].kind != kind)
		return NULL;
	return &objects[handle];
}

struct object *object_numbered(enum kind kind, uint32_t number)
{
	for (uint32_t handle = 0; handle < handles_used; handle++)
		if (object_at(kind, handle) && objects[handle].number == number)
			return &objects[handle];
	return NULL;
}

struct object *any_typed(enum kind kind, int type)
{
	struct object *chosen = NULL;
	size_t seen = 0;

	for (uint32_t handle = 0; handle < handles_used; handle++)
		if (object_at(kind, handle) && (type < 0 || objects[handle].type == type) &&
		    one_in(++seen))
			chosen = &objects[handle];
	return chosen;
}

bool choose(enum kind kind, uint32_t *handle)
{
	const struct object *object = any_typed(kind, -1);

	if (object)
		*handle = object->handle;
	return object;
}

void object_remove(enum kind kind, uint32_t handle)
{
	if (object_at(kind, handle))
		objects[handle].alive = false;
}

uint32_t new_handle(const struct command *command, size_t offset)
{
	uint32_t handle = command->handle;

	if (command->way != BY_METHOD)
		memcpy(&handle, command->reply + offset, sizeof(handle));
	if (handle >= MAX_HANDLES)
		fail("a reply of %zu bytes has the handle %#x", command->core_room, handle);
	return handle;
}

/*
 * A kernel that debugs DMA complains of a page that is pinned twice. Shared
 * memory has no common page of zeros, and a new mapping has new pages.
 */
static void map_afresh(uint64_t address, size_t len, int protection)
{
	void *at = (void *)(uintptr_t)address;

	CHECK(mmap(at, len, protection, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == at);
}

void memory_renew(void)
{
	if (!records_are_mapped)
		map_afresh(RECORD_AREA, SMALL_AREA_BYTES, PROT_READ | PROT_WRITE);
	records_are_mapped = true;
	if (rings_are_fresh)
		return;
	map_afresh(RING_AREA, RING_AREA_BYTES, PROT_READ | PROT_WRITE);
	map_afresh(READ_ONLY_AREA, SMALL_AREA_BYTES, PROT_READ);
	rings_are_fresh = true;
}

uint64_t ring_address(void)
{
	rings_are_fresh = false;
	return RING_AREA + random_below(RING_STARTS) * dev.page_size;
}

uint64_t record_address(void)
{
	return RECORD_AREA + random_below(SMALL_AREA_BYTES / sizeof(uint64_t)) * sizeof(uint64_t);
}

uint64_t read_only_address(void)
{
	rings_are_fresh = false;
	return READ_ONLY_AREA;
}

uint64_t unmapped_address(void)
{
	return READ_ONLY_AREA + SMALL_AREA_BYTES;
}

int any_port(void)
{
	bool alike = dev.attr.phys_port_cnt > 1 &&
		     port_attr(dev.other_port)->link_layer == port_attr(dev.port)->link_layer;

	return alike && one_in(3) ? dev.other_port : dev.port;
}
