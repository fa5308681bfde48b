/* SPDX-License-Identifier: GPL-2.0 */
/* Talks to the model as cxctl does, without the cost of a process. */
#ifndef TESTS_MODEL_H
#define TESTS_MODEL_H

/* Returns the command's output, which lasts until the next call. */
const char *model_ask(const char *format, ...) __attribute__((__format__(__printf__, 1, 2)));

#endif
