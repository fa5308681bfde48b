/* SPDX-License-Identifier: GPL-2.0 */
/* The leak tracker's two parts: probes.c and kernel_verbs.c. Each has a file in debugfs. */
#ifndef LEAK_TRACK_H
#define LEAK_TRACK_H

#include <linux/debugfs.h>

#include "probed.h"

int probes_register(struct dentry *directory);
void probes_unregister(void);
void kernel_verbs_register(struct dentry *directory);

#endif
