// SPDX-License-Identifier: GPL-2.0
#include "vfio/server.h"

#include <err.h>
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/socket.h"
#include "base/violation.h"
#include "vfio/message.h"

#define BATCH_BYTES	(64 * KIB)

struct vfio_server {
	struct pci_function *pci;
	struct listener listener;
	struct connection machine;
	bool connected;
	u8 input[BATCH_BYTES];
	size_t buffered;
	/*
	 * A read stops after data that carries descriptors, so they belong to
	 * the message that holds the last byte of that read.
	 */
	struct vfio_fds fds;
	size_t fds_position;
};

static void close_fds(struct vfio_fds *fds)
{
	for (unsigned int i = 0; i < fds->count; i++)
		if (fds->fd[i] >= 0)
			close(fds->fd[i]);
	fds->count = 0;
}

static void disconnect(struct vfio_server *server)
{
	connection_close(&server->machine);
	close_fds(&server->fds);
	server->buffered = 0;
	server->connected = false;
	pci_disconnect(server->pci);
}

/* Like read(), into the free part of the buffer, with descriptors into @fds. */
static ssize_t receive(struct vfio_server *server, struct vfio_fds *fds)
{
	union {
		struct cmsghdr alignment;
		char bytes[CMSG_SPACE(sizeof(fds->fd))];
	} control;
	struct iovec room = { server->input + server->buffered, BATCH_BYTES - server->buffered };
	struct msghdr message = {
		.msg_iov = &room,
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};
	ssize_t length = recvmsg(server->machine.watch.fd, &message, MSG_CMSG_CLOEXEC);
	const struct cmsghdr *rights = length > 0 ? CMSG_FIRSTHDR(&message) : NULL;

	if (rights && rights->cmsg_type == SCM_RIGHTS) {
		fds->count = (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int);
		memcpy(fds->fd, CMSG_DATA(rights), fds->count * sizeof(int));
	}
	return length;
}

static void handle_message(struct vfio_server *server, size_t start, size_t end)
{
	struct vfio_fds none = {};
	struct vfio_fds *fds = server->fds_position <= end ? &server->fds : &none;
	struct vfio_reply reply;

	if (vfio_message_handle(server->pci, server->input + start, fds, &reply))
		connection_send(&server->machine, &reply, reply.header.size);
	close_fds(fds);
}

static bool handle_buffered(struct vfio_server *server)
{
	size_t used = 0;
	ssize_t size;

	while ((size = vfio_message_size(server->input + used, server->buffered - used)) > 0) {
		handle_message(server, used, used + size);
		used += size;
	}

	server->buffered -= used;
	server->fds_position -= MIN(used, server->fds_position);
	memmove(server->input, server->input + used, server->buffered);
	return size == 0;
}

/* Returns the number of bytes read and processed. */
static size_t serve_batch(struct vfio_server *server)
{
	struct vfio_fds fds = {};
	ssize_t length = receive(server, &fds);

	if (length <= 0) {
		if (!length || errno != EAGAIN)
			disconnect(server);
		return 0;
	}

	server->buffered += length;
	if (fds.count && server->fds.count) {
		violation(server->pci->name, "vfio_protocol", "descriptors inside a message");
		close_fds(&fds);
		disconnect(server);
		return 0;
	}
	if (fds.count) {
		server->fds = fds;
		server->fds_position = server->buffered;
	}

	if (!handle_buffered(server)) {
		violation(server->pci->name, "vfio_protocol", "a message of impossible size");
		disconnect(server);
		return 0;
	}
	return length;
}

static void machine_readable(struct connection *connection)
{
	serve_batch(container_of(connection, struct vfio_server, machine));
}

void vfio_server_drain(struct vfio_server *server)
{
	int waiting = 0;

	if (server->connected)
		ioctl(server->machine.watch.fd, FIONREAD, &waiting);

	while (waiting > 0 && !server->machine.congested) {
		size_t served = serve_batch(server);

		if (!served)
			break;
		waiting -= served;
	}
}

static void machine_accepted(struct listener *listener, int fd)
{
	struct vfio_server *server = container_of(listener, struct vfio_server, listener);

	/* The previous client may have disconnected without the loop having seen it yet. */
	vfio_server_drain(server);
	if (server->connected)
		serve_batch(server);

	if (server->connected) {
		warnx("%s: refused a second machine", server->pci->name);
		close(fd);
		return;
	}
	server->connected = true;
	connection_open(&server->machine, fd, machine_readable);
}

struct vfio_server *vfio_server_create(struct pci_function *pci, const char *path)
{
	struct vfio_server *server = g_new0(struct vfio_server, 1);

	server->pci = pci;
	if (!listener_open(&server->listener, path, machine_accepted))
		g_clear_pointer(&server, g_free);
	return server;
}

void vfio_server_destroy(struct vfio_server *server)
{
	if (server->connected)
		disconnect(server);
	listener_close(&server->listener);
	g_free(server);
}
