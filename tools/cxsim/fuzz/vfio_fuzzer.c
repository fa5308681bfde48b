// SPDX-License-Identifier: GPL-2.0
/* vfio-user messages to a running card, which also carry its register accesses. */
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz/input.h"
#include "vfio/message.h"

#define COMMANDS	16
#define FILE_BYTES	(16 * HOST_PAGE)
#define COMMAND_REGISTER 0x80680
#define COMMAND_DWORDS	7

/* The last memfd that was mapped, which its owner may truncate at any time */
static int guest_memory = -1;

static int any_descriptor(void)
{
	if (input_flag())
		return eventfd(0, 0);

	if (guest_memory >= 0)
		close(guest_memory);
	guest_memory = memfd_create("guest", MFD_ALLOW_SEALING);
	assert_int_equal(ftruncate(guest_memory, FILE_BYTES), 0);
	if (input_flag())
		assert_int_equal(fcntl(guest_memory, F_ADD_SEALS, F_SEAL_SHRINK), 0);
	return dup(guest_memory);
}

/* The copy has the exact size, so that the sanitizer sees a read past the end. */
static void deliver(const void *bytes, size_t available, struct vfio_fds *fds)
{
	static struct vfio_reply reply;
	ssize_t size = vfio_message_size(bytes, available);
	u8 *copy = size > 0 ? g_memdup2(bytes, size) : NULL;

	if (copy && vfio_message_handle(host.pci, copy, fds, &reply))
		assert_in_range(reply.header.size, sizeof(reply.header), sizeof(reply));
	g_free(copy);
	for (unsigned int i = 0; i < fds->count; i++)
		if (fds->fd[i] >= 0)
			close(fds->fd[i]);
}

static void any_message(void)
{
	struct {
		struct vfio_header header;
		u8 body[UINT8_MAX + 1];
	} message = {};
	struct vfio_fds fds = {};

	message.header.command = input_byte() % COMMANDS;
	message.header.size = sizeof(message.header) + input_byte();
	input_overlay((u8 *)&message, sizeof(message));
	for (int left = input_byte() % 3; left; left--)
		fds.fd[fds.count++] = any_descriptor();
	deliver(&message, sizeof(message), &fds);
}

static void write_register(u64 offset, u32 value)
{
	struct {
		struct vfio_header header;
		struct vfio_region_access at;
		u8 data[sizeof(u32)];
	} message = {
		.header = { .command = VFIO_CMD_REGION_WRITE },
		.at = { offset, PCI_BAR_REGISTERS, sizeof(u32) },
	};

	message.header.size = offsetof(typeof(message), data) + sizeof(message.data);
	store_be32(message.data, value);
	deliver(&message, sizeof(message), &(struct vfio_fds){});
}

/* The mailbox keeps its old contents: at first, a QP context. */
static void any_command(void)
{
	u32 dwords[COMMAND_DWORDS] = { [1] = INBOX, [4] = OUTBOX, [6] = COMMAND_GO };

	dwords[2] = input_byte();
	dwords[6] |= input_word();
	input_overlay((u8 *)dwords, sizeof(dwords));
	input_overlay(memory + INBOX, HOST_PAGE);
	for (size_t i = 0; i < ARRAY_SIZE(dwords); i++)
		write_register(COMMAND_REGISTER + i * sizeof(u32), dwords[i]);
}

static void cut_memory_short(void)
{
	u8 byte;

	if (guest_memory >= 0 && !ftruncate(guest_memory, 0))
		dma_read(host.pci, HOST_BYTES, &byte, sizeof(byte));
}

/* Just above the host's own memory */
static void offer_memory(void)
{
	const struct {
		struct vfio_header header;
		u32 bytes, rights;
		u64 offset, address, size;
	} message = {
		.header = { .command = VFIO_CMD_DMA_MAP, .size = sizeof(message) },
		.rights = DMA_READ | DMA_WRITE, .address = HOST_BYTES, .size = FILE_BYTES,
	};

	deliver(&message, sizeof(message), &(struct vfio_fds){ { any_descriptor() }, 1 });
}

void fuzz(void)
{
	static void (*const moves[])(void) = {
		any_message, any_command, offer_memory, cut_memory_short, let_card_work,
	};

	start_infiniband();
	pair_looped(RC, &host.cq);
	while (input_left())
		moves[input_byte() % ARRAY_SIZE(moves)]();
	if (guest_memory >= 0)
		close(guest_memory);
	guest_memory = -1;
}
