/* SPDX-License-Identifier: GPL-2.0 */
/* Snapshots of the resources that a failed verb must leave unchanged. */
#ifndef FAILURE_TEST_SNAPSHOT_H
#define FAILURE_TEST_SNAPSHOT_H

/* As text: the model's objects, the leak tracker's counts, and our pinned memory. */
char *resource_snapshot(void);
/* ICM that the driver may keep pinned for the last destroyed QP: 1.25 MiB */
#define KEPT_ICM_PAGES	320
/* Mapped ICM may differ by @icm_pages; all other counts must be equal. */
void expect_snapshot(const char *before, long icm_pages);
long pinned_kib(void);

#endif
