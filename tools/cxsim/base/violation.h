/* SPDX-License-Identifier: GPL-2.0 */
/* Violations: what software must never do to a card. An unexpected one fails the run. */
#ifndef CXSIM_BASE_VIOLATION_H
#define CXSIM_BASE_VIOLATION_H

#include "base/util.h"

struct json_object;

/* @who is the adapter ("host1"); @name is lower case with underscores. */
void violation(const char *who, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Expects violation @name: it no longer fails the run, and must occur at least once. */
void violation_expect(const char *name);
/* Ends the expectation. Returns false if @name was not expected or has not occurred. */
bool violation_end_expectation(const char *name);

/* How often @name has happened, expected or not. */
u64 violation_count(const char *name);
u64 violations_unexpected(void);
/* {"NAME": {"expected": N, "unexpected": N, "awaited": BOOL, "last": DETAIL}} */
struct json_object *violations_describe(void);
/* Prints each expectation that was not met. Returns whether the run is clean. */
bool violations_verdict(void);
/* Forgets all counts and expectations. */
void violations_reset(void);

#endif
