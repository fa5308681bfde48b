// SPDX-License-Identifier: GPL-2.0
/* Runs an operator's tools, and reads what they print. */
#include <stdarg.h>
#include <stdio.h>

#include "tool.h"

#define OUTPUT_BYTES	(64 * KIB)

char *output_of(const char *format, ...)
{
	char *output = zalloc(OUTPUT_BYTES), *line, *both;
	va_list args;
	FILE *pipe;

	va_start(args, format);
	CHECK(vasprintf(&line, format, args) > 0);
	va_end(args);
	CHECK(asprintf(&both, "exec 2>&1; %s", line) > 0);
	step("%s", line);

	pipe = popen(both, "r");
	CHECK(pipe);
	CHECK(fread(output, 1, OUTPUT_BYTES, pipe) < OUTPUT_BYTES);
	pclose(pipe);
	return output;
}

void expect_text(const char *output, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	CHECK(vasprintf(&text, format, args) > 0);
	va_end(args);
	if (!strstr(output, text))
		fail("'%s' is not in: %s", text, output);
}

static const char *find_value(const char *output, const char *name)
{
	char *word;

	CHECK(asprintf(&word, " %s ", name) > 0);
	output = strstr(output, word);
	return output ? output + strlen(word) : NULL;
}

bool has_value(const char *output, const char *name)
{
	return find_value(output, name);
}

long long value_of(const char *output, const char *name)
{
	if (!has_value(output, name))
		fail("there is no %s in: %s", name, output);
	return strtoll(find_value(output, name), NULL, 0);
}

int occurrences(const char *output, const char *text)
{
	int count = 0;

	for (; (output = strstr(output, text)); output++)
		count++;
	return count;
}
