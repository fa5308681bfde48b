// SPDX-License-Identifier: GPL-2.0
/* The two header formats of uverbs write() commands: legacy and extended. */
#include <rdma/ib_user_verbs.h>
#include <string.h>

#include "uverbs.h"

static uint8_t *append(uint8_t *at, const void *bytes, size_t len)
{
	return len ? mempcpy(at, bytes, len) : at;
}

static uint8_t *append_request(uint8_t *at, const struct uverbs_command *command)
{
	at = append(at, command->core, command->core_len);
	return append(at, command->driver, command->driver_len);
}

/* Counts 4-byte words, with the header and the driver's parts included. */
static size_t encode_legacy(uint8_t *message, const struct uverbs_command *command)
{
	struct ib_uverbs_cmd_hdr header = { .command = command->number };
	uint8_t *body = message + sizeof(header);
	size_t len = append_request(body, command) - message;

	header.in_words = len / sizeof(uint32_t);
	header.out_words = (command->core_reply_len + command->driver_reply_len) / sizeof(uint32_t);
	memcpy(message, &header, sizeof(header));
	if (command->response)
		memcpy(body, &command->response, sizeof(command->response));
	return len;
}

/* Counts 8-byte words, each part on its own and the headers excluded. */
static size_t encode_extended(uint8_t *message, const struct uverbs_command *command)
{
	struct ib_uverbs_cmd_hdr header = {
		.command = command->number,
		.in_words = command->core_len / sizeof(uint64_t),
		.out_words = command->core_reply_len / sizeof(uint64_t),
	};
	struct ib_uverbs_ex_cmd_hdr extension = {
		.response = command->response,
		.provider_in_words = command->driver_len / sizeof(uint64_t),
		.provider_out_words = command->driver_reply_len / sizeof(uint64_t),
	};
	uint8_t *at = append(message, &header, sizeof(header));

	at = append(at, &extension, sizeof(extension));
	return append_request(at, command) - message;
}

size_t uverbs_encode(void *message, const struct uverbs_command *command)
{
	if (command->number & IB_USER_VERBS_CMD_FLAG_EXTENDED)
		return encode_extended(message, command);
	return encode_legacy(message, command);
}
