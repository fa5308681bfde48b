/* SPDX-License-Identifier: GPL-2.0 */
/* Huge pages, and the count of pinned ones. */
#ifndef VERBS_TEST_PAGES_H
#define VERBS_TEST_PAGES_H

#include "fixture.h"

#define HUGE_PAGE	(2 * MIB)

/* Skips the test if the kernel has none. */
uint8_t *huge_pages_new(size_t len);
long own_pinned_kib(void);

#endif
