// SPDX-License-Identifier: GPL-2.0
/* What a failed verb must leave as it was. */
#include <glob.h>
#include <stdio.h>

#include "snapshot.h"
#include "lib/fixture.h"
#include "lib/model.h"

#define LEAK_COUNTS		"/sys/kernel/debug/rdma_ledger/held"
#define TEXT_BYTES	(4 * KIB)
#define ICM		" \"icm_pages\": %ld"
#define DMA_POOLS	"/sys/bus/pci/drivers/mlx4_core/*/pools"
#define DB_POOL		"mlx4_rdma_db"
#define PINNED		"VmPin:"

static const char *contents(const char *path)
{
	static char text[TEXT_BYTES];
	FILE *file = fopen(path, "r");

	if (!file)
		fail("cannot open %s: %s", path, strerror(errno));
	text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
	CHECK(feof(file));
	fclose(file);
	return text;
}

long pinned_kib(void)
{
	const char *line = strstr(contents("/proc/self/status"), PINNED);

	CHECK(line);
	return atol(line + strlen(PINNED));
}

/* mlx4_ib has no such pool, and leak_track counts its records. */
static long doorbell_records(void)
{
	long records = 0;
	glob_t files;

	CHECK_EQ(glob(DMA_POOLS, 0, NULL, &files), 0);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		const char *line = strstr(contents(files.gl_pathv[i]), DB_POOL);

		if (line)
			records += atol(line + strlen(DB_POOL));
	}
	globfree(&files);
	return records;
}

char *resource_snapshot(void)
{
	long pinned = pinned_kib(), records = doorbell_records();
	char *text;

	CHECK(asprintf(&text, "%s%spinned KiB %ld\ndoorbell records %ld\n", model_ask("objects"),
		       contents(LEAK_COUNTS), pinned, records) > 0);
	return text;
}

static bool icm_is_near(const char *before, const char *now, long pages)
{
	long old, new;

	return sscanf(before, ICM, &old) == 1 && sscanf(now, ICM, &new) == 1 &&
	       labs(new - old) <= pages;
}

void expect_snapshot(const char *before, long icm_pages)
{
	char *after = resource_snapshot();
	const char *now = after;

	while (*before || *now) {
		int old = strcspn(before, ",\n"), new = strcspn(now, ",\n");

		if ((old != new || strncmp(before, now, old)) &&
		    !icm_is_near(before, now, icm_pages))
			fail("'%.*s' has become '%.*s'", old, before, new, now);
		before += old + !!before[old];
		now += new + !!now[new];
	}
	free(after);
}
