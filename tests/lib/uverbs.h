/* SPDX-License-Identifier: GPL-2.0 */
/* Encodes commands for the write() interface of uverbs. Independent of the test harness. */
#ifndef TESTS_UVERBS_H
#define TESTS_UVERBS_H

#include <stddef.h>
#include <stdint.h>

/* Lengths are in bytes. The headers count whole words, so they round a length down. */
struct uverbs_command {
	uint32_t number;	/* with IB_USER_VERBS_CMD_FLAG_EXTENDED for an extended command */
	const void *core;
	size_t core_len;
	const void *driver;
	size_t driver_len;
	/* Address of the reply, which holds the RDMA core's part and then the driver's. */
	uint64_t response;
	size_t core_reply_len;
	size_t driver_reply_len;
};

/*
 * Writes the headers and both request parts to @message, and returns their length.
 * A nonzero @response of a legacy command overwrites the first field of its request.
 */
size_t uverbs_encode(void *message, const struct uverbs_command *command);

#endif
