/* SPDX-License-Identifier: GPL-2.0 */
/* What a failed verb must leave as it was. */
#ifndef FAILURE_TEST_HOLDINGS_H
#define FAILURE_TEST_HOLDINGS_H

/* As text: the model's objects, the ledger's accounts, and this process's pinned memory. */
char *holdings(void);
/* What the driver may keep around the last QP that was destroyed: 1.25 MiB */
#define KEPT_ICM_PAGES	320
/* The card's memory may differ by @icm_pages, and nothing else at all. */
void expect_holdings(const char *before, long icm_pages);
long pinned_kib(void);

#endif
