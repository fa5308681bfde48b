// SPDX-License-Identifier: GPL-2.0
/* Huge pages, and the count of pinned ones. */
#include <linux/mman.h>
#include <stdio.h>
#include <sys/mman.h>

#include "pages.h"

uint8_t *huge_pages_new(size_t len)
{
	uint8_t *pages = mmap(NULL, len, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB | MAP_HUGE_2MB, -1, 0);

	if (pages != MAP_FAILED)
		return pages;
	pages = pages_new(len + HUGE_PAGE);
	pages += -(uintptr_t)pages % HUGE_PAGE;
	madvise(pages, len, MADV_HUGEPAGE);
	for (size_t at = 0; at < len; at += HUGE_PAGE)
		pages[at] = 1;
	/* Unlike the advice, this says whether the pages are huge. */
	if (madvise(pages, len, MADV_COLLAPSE))
		skip("the kernel gives no huge pages");
	return pages;
}

long own_pinned_kib(void)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];
	long kib = -1;

	CHECK(status);
	while (kib < 0 && fgets(line, sizeof(line), status))
		if (!strncmp(line, "VmPin:", strlen("VmPin:")))
			kib = atol(line + strlen("VmPin:"));
	fclose(status);
	CHECK(kib >= 0);
	return kib;
}
