/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A file that holds a guest's memory. Behind an IOMMU each page is a DMA window of its
 * own, so the file is mapped once and the windows share that mapping.
 */
#ifndef CXSIM_PCI_SHARED_FILE_H
#define CXSIM_PCI_SHARED_FILE_H

#include <sys/types.h>

#include "base/util.h"

struct shared_file {
	u8 *memory;
	u64 size;
	bool writable;
	dev_t device;
	ino_t inode;
	unsigned int users;
};

/*
 * The file must be sealed against shrinking.
 * On failure returns NULL and sets errno. Does not keep @fd.
 */
struct shared_file *shared_file_get(int fd, bool writable);
void shared_file_put(struct shared_file *file);

#endif
