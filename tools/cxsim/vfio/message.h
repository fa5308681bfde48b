/* SPDX-License-Identifier: GPL-2.0 */
/* The vfio-user messages that QEMU sends to a PCI function, and their answers. */
#ifndef CXSIM_VFIO_MESSAGE_H
#define CXSIM_VFIO_MESSAGE_H

#include <sys/types.h>

#include "pci/function.h"

#define VFIO_MAX_FDS		16
#define VFIO_MAX_TRANSFER	4096
#define VFIO_MAX_MESSAGE	(2 * VFIO_MAX_TRANSFER)

enum vfio_command {
	VFIO_CMD_VERSION = 1,
	VFIO_CMD_DMA_MAP,
	VFIO_CMD_DMA_UNMAP,
	VFIO_CMD_DEVICE_INFO,
	VFIO_CMD_REGION_INFO,
	VFIO_CMD_IRQ_INFO = 7,
	VFIO_CMD_SET_IRQS,
	VFIO_CMD_REGION_READ,
	VFIO_CMD_REGION_WRITE,
	VFIO_CMD_RESET = 13,
};

#define VFIO_HEADER_TYPE	0xf
#define VFIO_HEADER_REPLY	0x1
#define VFIO_HEADER_POSTED	BIT(4)
#define VFIO_HEADER_ERROR	BIT(5)

/* Both ends run on one host, and use its byte order. */
struct vfio_header {
	u16 id;
	u16 command;
	u32 size;
	u32 flags;
	u32 error;
};

struct vfio_region_access {
	u64 offset;
	u32 region;
	u32 count;
};

/* Descriptors that came with a message. A handler sets those that it keeps to -1. */
struct vfio_fds {
	int fd[VFIO_MAX_FDS];
	unsigned int count;
};

struct vfio_reply {
	struct vfio_header header;
	u8 body[VFIO_MAX_MESSAGE];
};

/*
 * The size of the message at the start of @bytes; 0 if it is not all there yet;
 * -1 if no message has that size, and the stream is lost.
 */
ssize_t vfio_message_size(const u8 *bytes, size_t available);

/*
 * Carries out a message that vfio_message_size() has accepted. Returns whether
 * @reply, of reply->header.size bytes, is to be sent.
 */
bool vfio_message_handle(struct pci_function *pci, const u8 *bytes, struct vfio_fds *fds,
			 struct vfio_reply *reply);

#endif
