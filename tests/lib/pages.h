/* SPDX-License-Identifier: GPL-2.0 */
/* Huge pages, and this process's pinned memory. */
#ifndef TESTS_PAGES_H
#define TESTS_PAGES_H

#include "fixture.h"

#define HUGE_PAGE	(2 * MIB)

/* Skips the test if the kernel has no huge pages. */
uint8_t *huge_pages_new(size_t len);
long own_pinned_kib(void);

#endif
