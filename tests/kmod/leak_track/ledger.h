/* SPDX-License-Identifier: GPL-2.0 */
/* The module's two parts. Each makes its own file. */
#ifndef LEDGER_H
#define LEDGER_H

#include <linux/debugfs.h>

#include "probed.h"

int accounts_open(struct dentry *directory);
void accounts_close(void);
void deeds_offer(struct dentry *directory);

#endif
