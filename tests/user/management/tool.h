/* SPDX-License-Identifier: GPL-2.0 */
/* Runs an operator's tools, and reads what they print. */
#ifndef MANAGEMENT_TOOL_H
#define MANAGEMENT_TOOL_H

#include "lib/fixture.h"

/* Runs a line of the shell. Returns all that it prints, errors too. */
char *output_of(const char *format, ...) PRINTF_LIKE;
void expect_text(const char *output, const char *format, ...)
	__attribute__((__format__(__printf__, 2, 3)));
/* The number behind the word @name. There must be one. */
long long value_of(const char *output, const char *name);
bool has_value(const char *output, const char *name);
int occurrences(const char *output, const char *text);

#endif
