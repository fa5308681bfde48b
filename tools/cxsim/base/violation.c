// SPDX-License-Identifier: GPL-2.0
#include "base/violation.h"

#include <json.h>
#include <stdio.h>

#include "base/trace.h"

#define PREFIX		"cxsim: violation "
/* After this many violations of one name, only counts that are powers of ten are printed. */
#define PRINTED_IN_FULL	10

struct record {
	char *name;
	char *last_detail;
	u64 expected;
	u64 unexpected;
	bool excused;
	bool awaited;
};

static GList *records;

static struct record *find_record(const char *name)
{
	for (GList *link = records; link; link = link->next) {
		struct record *record = link->data;

		if (!strcmp(record->name, name))
			return record;
	}
	return NULL;
}

static struct record *need_record(const char *name)
{
	struct record *record = find_record(name);

	if (!record) {
		record = g_new0(struct record, 1);
		record->name = g_strdup(name);
		records = g_list_append(records, record);
	}
	return record;
}

static bool is_power_of_ten(u64 number)
{
	while (number >= 10 && number % 10 == 0)
		number /= 10;
	return number == 1;
}

void violation(const char *who, const char *name, const char *format, ...)
{
	struct record *record = need_record(name);
	va_list arguments;
	char *detail;

	va_start(arguments, format);
	detail = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	g_free(record->last_detail);
	record->last_detail = g_strdup_printf("%s: %s", who, detail);
	trace(who, "violation", TRACE_STR("name", name), TRACE_STR("detail", detail));
	g_free(detail);

	if (record->excused) {
		record->expected++;
		record->awaited = false;
	} else if (++record->unexpected <= PRINTED_IN_FULL) {
		fprintf(stderr, PREFIX "%s: %s\n", name, record->last_detail);
	} else if (is_power_of_ten(record->unexpected)) {
		fprintf(stderr, PREFIX "%s: %s (%" G_GUINT64_FORMAT " so far)\n",
			name, record->last_detail, record->unexpected);
	}
}

void violation_expect(const char *name)
{
	struct record *record = need_record(name);

	record->excused = true;
	record->awaited = true;
}

bool violation_end_expectation(const char *name)
{
	struct record *record = find_record(name);

	if (!record || !record->excused)
		return false;

	record->excused = false;
	return !record->awaited;
}

u64 violation_count(const char *name)
{
	const struct record *record = find_record(name);

	return record ? record->expected + record->unexpected : 0;
}

u64 violations_unexpected(void)
{
	u64 total = 0;

	for (GList *link = records; link; link = link->next)
		total += ((struct record *)link->data)->unexpected;
	return total;
}

struct json_object *violations_describe(void)
{
	struct json_object *all = json_object_new_object();

	for (GList *link = records; link; link = link->next) {
		struct json_object *one = json_object_new_object();
		const struct record *record = link->data;

		json_object_object_add(one, "expected", json_object_new_uint64(record->expected));
		json_object_object_add(one, "unexpected",
				       json_object_new_uint64(record->unexpected));
		json_object_object_add(one, "awaited", json_object_new_boolean(record->awaited));
		json_object_object_add(one, "last",
				       json_object_new_string(record->last_detail ?: ""));
		json_object_object_add(all, record->name, one);
	}
	return all;
}

bool violations_verdict(void)
{
	bool clean = !violations_unexpected();

	for (GList *link = records; link; link = link->next) {
		const struct record *record = link->data;

		if (record->awaited) {
			fprintf(stderr, PREFIX "%s: expected, but it never came\n",
				record->name);
			clean = false;
		}
	}
	return clean;
}

static void free_record(void *data)
{
	struct record *record = data;

	g_free(record->name);
	g_free(record->last_detail);
	g_free(record);
}

void violations_reset(void)
{
	g_clear_list(&records, free_record);
}
