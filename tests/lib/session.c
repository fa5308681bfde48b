// SPDX-License-Identifier: GPL-2.0
/* The open device, and the objects that a test makes on it. */
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>

#include "fixture.h"

struct kept {
	enum kind kind;
	void *object;
	struct kept *older;
};

struct device dev = { .port = 1 };
static _Thread_local struct kept *newest;

static const char *const kind_names[] = {
	[PD] = "PD", [MR] = "MR", [MW] = "window", [AH] = "AH", [CHANNEL] = "channel",
	[CQ] = "CQ", [SRQ] = "SRQ", [QP] = "QP", [XRCD] = "XRC domain", [WQ] = "WQ",
	[TABLE] = "indirection table", [FLOW] = "flow rule",
};

void *zalloc(size_t size)
{
	void *memory = calloc(1, size);

	CHECK(memory);
	return memory;
}

void *keep(enum kind kind, void *object)
{
	struct kept *kept;

	if (!object)
		fail("cannot create %s: %s", kind_names[kind], strerror(errno));
	kept = zalloc(sizeof(*kept));
	*kept = (struct kept){ kind, object, newest };
	newest = kept;
	return object;
}

static int release(enum kind kind, void *object)
{
	switch (kind) {
	case PD:
		return ibv_dealloc_pd(object);
	case MR:
		return ibv_dereg_mr(object);
	case MW:
		return ibv_dealloc_mw(object);
	case AH:
		return ibv_destroy_ah(object);
	case CHANNEL:
		return ibv_destroy_comp_channel(object);
	case CQ:
		return ibv_destroy_cq(object);
	case SRQ:
		return ibv_destroy_srq(object);
	case QP:
		return ibv_destroy_qp(object);
	case XRCD:
		return ibv_close_xrcd(object);
	case WQ:
		return ibv_destroy_wq(object);
	case TABLE:
		return ibv_destroy_rwq_ind_table(object);
	case FLOW:
		return ibv_destroy_flow(object);
	}
	abort();
}

void destroy(void *object)
{
	struct kept **link = &newest;
	struct kept *kept;
	int error;

	while (*link && (*link)->object != object)
		link = &(*link)->older;
	kept = *link;
	CHECK(kept);
	error = release(kept->kind, object);
	if (error)
		fail("cannot release %s: %s", kind_names[kept->kind], strerror(error));
	*link = kept->older;
	free(kept);
}

void destroy_all(void)
{
	while (newest)
		destroy(newest->object);
}

struct ibv_pd *pd_new(void)
{
	return keep(PD, ibv_alloc_pd(dev.context));
}

struct ibv_cq *cq_new(int entries)
{
	return cq_with_events(NULL, entries, 0);
}

struct ibv_srq *srq_new(uint32_t max_wr, uint32_t max_sge)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = max_wr, .max_sge = max_sge } };

	return keep(SRQ, ibv_create_srq(dev.pd, &init));
}

/* A process forked by a test calls this too, and leaves its parent's objects alone. */
void session_open(void)
{
	newest = NULL;
	dev.page_size = sysconf(_SC_PAGESIZE);
	dev.context = ibv_open_device(dev.device);
	CHECK(dev.context);
	CHECK_EQ(ibv_query_device(dev.context, &dev.attr), 0);
	dev.pd = pd_new();
}

void session_close(void)
{
	verify_all();
	events_close();
	destroy_all();
	CHECK_EQ(ibv_close_device(dev.context), 0);
}

void require_capability(unsigned int flags, const char *reason)
{
	if (!(dev.attr.device_cap_flags & flags))
		skip(reason);
}

/* A card without timestamps may still state a frequency, so that does not tell. */
uint64_t require_clock(void)
{
	struct ibv_values_ex values = { .comp_mask = IBV_VALUES_MASK_RAW_CLOCK };
	bool announced = !ibv_query_rt_values_ex(dev.context, &values);
	void *page = mmap(NULL, dev.page_size, PROT_READ, MAP_SHARED, dev.context->cmd_fd,
			  CLOCK_PAGE * dev.page_size);
	struct ibv_device_attr_ex attr;

	CHECK_EQ(page != MAP_FAILED, announced);
	if (!announced)
		skip("the device offers no clock");
	CHECK_EQ(ibv_query_device_ex(dev.context, NULL, &attr), 0);
	CHECK(attr.hca_core_clock && attr.completion_timestamp_mask);
	return attr.completion_timestamp_mask;
}

void read_line(const char *directory, const char *name, char *line, size_t size)
{
	char path[PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", directory, name);
	file = fopen(path, "r");
	if (!file || !fgets(line, size, file))
		fail("cannot read %s: %s", path, strerror(errno));
	fclose(file);
	line[strcspn(line, "\n")] = '\0';
}
