// SPDX-License-Identifier: GPL-2.0
/* Writes a command to the device file, and marks its outcome in the trace. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "script.h"

#define DEVICE_FILE	"/dev/infiniband/uverbs0"
#define MESSAGE_BYTES	448
/* A byte that the driver leaves alone is part of its reply too. */
#define UNWRITTEN	0xa5

bool quiet_set_up;

static int device, events;

static void *append(void *at, struct part part)
{
	return part.length ? mempcpy(at, part.bytes, part.length) : at;
}

static size_t compose_plain(const struct call *call, uint8_t *message, uint64_t reply)
{
	struct ib_uverbs_cmd_hdr header = { .command = call->command };
	uint8_t *body = message + sizeof(header);
	uint8_t *end = append(append(body, call->request), call->driver_request);

	/* A command that has a reply begins with the reply's address. */
	if (call->reply.length)
		memcpy(body, &reply, sizeof(reply));
	header.in_words = (end - message) / sizeof(uint32_t);
	header.out_words = (call->reply.length + call->driver_reply_length) / sizeof(uint32_t);
	memcpy(message, &header, sizeof(header));
	return end - message;
}

static size_t compose_extended(const struct call *call, uint8_t *message, uint64_t reply)
{
	struct ib_uverbs_cmd_hdr header = {
		.command = call->command,
		.in_words = call->request.length / sizeof(uint64_t),
		.out_words = call->reply.length / sizeof(uint64_t),
	};
	struct ib_uverbs_ex_cmd_hdr extension = {
		.response = call->reply.length ? reply : 0,
		.provider_in_words = call->driver_request.length / sizeof(uint64_t),
		.provider_out_words = call->driver_reply_length / sizeof(uint64_t),
	};
	uint8_t *end = mempcpy(message, &header, sizeof(header));

	end = mempcpy(end, &extension, sizeof(extension));
	end = append(append(end, call->request), call->driver_request);
	return end - message;
}

int call(const struct call *call)
{
	/* mlx4_ib reads past driver data that is too short, and must find the same each time. */
	uint8_t message[MESSAGE_BYTES] = {}, reply[MESSAGE_BYTES];
	char digits[2 * MESSAGE_BYTES + 1] = "";
	size_t length;
	int error;

	memset(reply, UNWRITTEN, sizeof(reply));
	if (call->command & IB_USER_VERBS_CMD_FLAG_EXTENDED)
		length = compose_extended(call, message, (uintptr_t)reply);
	else
		length = compose_plain(call, message, (uintptr_t)reply);
	error = write(device, message, length) < 0 ? errno : 0;
	if (error && !call->may_fail)
		fail(call->name, strerror(error));
	append(call->reply.bytes, (struct part){ reply, call->reply.length });
	if (quiet_set_up && !call->may_fail && !call->names_qp)
		return error;

	for (size_t i = 0; !error && i < call->reply.length + call->driver_reply_length; i++)
		sprintf(digits + 2 * i, "%02x", reply[i]);
	mark_trace("reply:%s:%d:%s", call->name, error, digits);
	return error;
}

void context_open_by(int (*write_call)(const struct call *call))
{
	struct ib_uverbs_get_context_resp reply;
	struct ib_uverbs_get_context request;
	const struct call get_context = {
		COMMAND(GET_CONTEXT), PART(request), .reply = PART(reply),
		sizeof(struct mlx4_ib_alloc_ucontext_resp),
	};

	device = open(DEVICE_FILE, O_RDWR);
	if (device < 0)
		err(EXIT_FAILURE, DEVICE_FILE);
	events = write_call(&get_context) ? NO_FILE : (int)reply.async_fd;
}

void context_open(void)
{
	context_open_by(call);
}

void context_close(void)
{
	if (events != NO_FILE)
		close(events);
	close(device);
}
