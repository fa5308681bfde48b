/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The trace of commands, WQEs, CQEs and events, one JSON object a line:
 *
 *	trace("host1", "command", TRACE_STR("name", name), TRACE_NUM("status", 0));
 *
 * gives {"ns":12,"who":"host1","event":"command","name":"NOP","status":0}.
 * While tracing is off, the arguments are not even evaluated.
 */
#ifndef CXSIM_BASE_TRACE_H
#define CXSIM_BASE_TRACE_H

#include "base/util.h"

#define TRACE_MEMORY_LIMIT	(32 * MIB)

struct json_object;

struct trace_item {
	const char *key;
	struct json_object *value;
};

extern bool trace_enabled;

struct json_object *trace_number(u64 value);
struct json_object *trace_string(const char *text);
struct json_object *trace_hex(const void *bytes, size_t length);
void trace_emit(const char *who, const char *event, const struct trace_item *items);

#define TRACE_NUM(key, value)		{ key, trace_number(value) }
#define TRACE_STR(key, text)		{ key, trace_string(text) }
#define TRACE_HEX(key, bytes, length)	{ key, trace_hex(bytes, length) }
/* Takes over the caller's reference to @object. */
#define TRACE_JSON(key, object)		{ key, object }

#define trace(who, event, ...)							\
	do {									\
		if (G_UNLIKELY(trace_enabled))					\
			trace_emit(who, event,					\
				   (struct trace_item[]){ __VA_ARGS__, {} });	\
	} while (0)

/* Writes all events to @path. On failure returns false and sets errno. */
bool trace_open(const char *path);
void trace_close(void);

/* Records in memory, dropping any earlier recording. */
void trace_start(void);
void trace_stop(void);
/* The recording, or NULL if it outgrew TRACE_MEMORY_LIMIT. */
const char *trace_recording(void);

#endif
