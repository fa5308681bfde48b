// SPDX-License-Identifier: GPL-2.0
/* The three ways in which a command reaches the device file. */
#include <rdma/ib_user_ioctl_verbs.h>
#include <sys/ioctl.h>

#include "command.h"
#include "lib/uverbs.h"

#define REPLY_GUARD	0xa5

static bool is_extended(const struct command *command)
{
	return command->verb->number & IB_USER_VERBS_CMD_FLAG_EXTENDED;
}

void *core_part(struct command *command, size_t len, size_t reply_len)
{
	command->core.len = len;
	command->core_room = reply_len;
	command->begins_with_address = reply_len && !is_extended(command);
	return command->core.bytes;
}

void *driver_part(struct command *command, size_t len, size_t reply_len)
{
	command->driver.len = len;
	command->driver_needs = len;
	command->driver_room = reply_len;
	return command->driver.bytes;
}

void *extensible_driver_part(struct command *command, size_t len)
{
	command->is_extensible = true;
	return driver_part(command, len, 0);
}

static uint64_t reply_address(const struct command *command)
{
	return command->reply_is_unmapped ? unmapped_address() : (uintptr_t)command->reply;
}

/* write() counts in words, so all lengths are rounded to those. */
static int by_write(int fd, struct command *command)
{
	size_t word = is_extended(command) ? sizeof(uint64_t) : sizeof(uint32_t);
	struct uverbs_command encoded;
	uint8_t message[3 * PART_BYTES];

	command->core.len = roundup(command->core.len, word);
	command->driver.len = roundup(command->driver.len, word);
	command->core_room = roundup(command->core_room, word);
	command->driver_room = roundup(command->driver_room, word);

	encoded = (struct uverbs_command){
		.number = command->verb->number,
		.core = command->core.bytes,
		.core_len = command->core.len,
		.driver = command->driver.bytes,
		.driver_len = command->driver.len,
		.core_reply_len = command->core_room,
		.driver_reply_len = command->driver_room,
	};
	/* submit() has put the reply's address into a legacy request already. */
	if (is_extended(command) && command->core_room + command->driver_room)
		encoded.response = reply_address(command);
	return write(fd, message, uverbs_encode(message, &encoded)) < 0 ? errno : 0;
}

static void put_attr(struct method *method, uint16_t id, size_t len, uint64_t data)
{
	CHECK(method->header->num_attrs < MAX_ATTRS);
	method->attrs[method->header->num_attrs++] = (struct ib_uverbs_attr){
		.attr_id = id, .len = len, .flags = UVERBS_ATTR_F_MANDATORY, .data = data,
	};
}

/* An input that fits stands in the place of its address. */
static void put_input(struct method *method, uint16_t id, const void *bytes, size_t len)
{
	uint64_t data = 0;

	if (len > sizeof(data))
		data = (uintptr_t)bytes;
	else
		memcpy(&data, bytes, len);
	put_attr(method, id, len, data);
}

void put_handle(struct method *method, uint16_t id, uint32_t handle)
{
	put_attr(method, id, 0, handle);
}

void put_value(struct method *method, uint16_t id, const void *value, size_t len)
{
	put_input(method, id, memcpy(method->values[method->header->num_attrs], value, len), len);
}

void put_u32(struct method *method, uint16_t id, uint32_t value)
{
	put_value(method, id, &value, sizeof(value));
}

void put_u64(struct method *method, uint16_t id, uint64_t value)
{
	put_value(method, id, &value, sizeof(value));
}

void put_room(struct method *method, uint16_t id, size_t len)
{
	put_attr(method, id, len, (uintptr_t)method->values[method->header->num_attrs]);
}

/* The kernel returns the new handle in the first attribute. */
void method_begin(struct method *method, uint16_t object, uint16_t id, uint16_t handle_attr)
{
	method->header->object_id = object;
	method->header->method_id = id;
	put_handle(method, handle_attr, 0);
}

static void wrap(const struct command *command, struct method *method)
{
	method->header->object_id = UVERBS_OBJECT_DEVICE;
	method->header->method_id = UVERBS_METHOD_INVOKE_WRITE;
	put_u64(method, UVERBS_ATTR_WRITE_CMD, command->verb->number);
	put_input(method, UVERBS_ATTR_CORE_IN, command->core.bytes, command->core.len);
	if (command->core_room)
		put_attr(method, UVERBS_ATTR_CORE_OUT, command->core_room, reply_address(command));
}

static int by_ioctl(int fd, struct command *command)
{
	uint64_t message[(sizeof(struct ib_uverbs_ioctl_hdr) +
			  MAX_ATTRS * sizeof(struct ib_uverbs_attr)) / sizeof(uint64_t)] = { };
	struct ib_uverbs_ioctl_hdr *header = (void *)message;
	struct method method = { .header = header, .attrs = header->attrs };
	int error;

	if (command->way == BY_METHOD) {
		command->verb->as_method(command, &method);
		if (command->mutates_an_attr)
			mutate_attr(&method);
	} else {
		wrap(command, &method);
	}
	if (command->driver.len)
		put_input(&method, UVERBS_ATTR_UHW_IN, command->driver.bytes, command->driver.len);
	if (command->driver_room)
		put_attr(&method, UVERBS_ATTR_UHW_OUT, command->driver_room,
			 reply_address(command) + command->core_room);

	header->driver_id = RDMA_DRIVER_MLX4;
	header->length = sizeof(*header) + header->num_attrs * sizeof(*header->attrs);
	error = ioctl(fd, RDMA_VERBS_IOCTL, header) ? errno : 0;
	command->handle = header->attrs[0].data;
	return error;
}

int submit(int fd, struct command *command)
{
	uint64_t address = reply_address(command);
	int error;

	if (command->begins_with_address)
		memcpy(command->core.bytes, &address, sizeof(address));
	memset(command->reply, REPLY_GUARD, sizeof(command->reply));
	error = command->way == BY_WRITE ? by_write(fd, command) : by_ioctl(fd, command);
	for (size_t i = command->core_room + command->driver_room; i < sizeof(command->reply); i++)
		if (command->reply[i] != REPLY_GUARD)
			fail("byte %zu of a reply of %zu has changed", i,
			     command->core_room + command->driver_room);
	return error;
}
