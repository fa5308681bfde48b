// SPDX-License-Identifier: GPL-2.0
/* On the socket, each frame follows its length in four big-endian bytes. */
#include "ethernet/peer.h"

#include <err.h>
#include <errno.h>
#include <unistd.h>

#include "base/socket.h"

#define LENGTH_BYTES	4
/* The longest frame that QEMU sends. A greater length means that the stream is corrupt. */
#define LONGEST_RECORD	(68 * KIB)

struct peer {
	struct listener listener;
	struct connection connection;
	struct bridge_port port;
	size_t filled;
	u8 input[LENGTH_BYTES + LONGEST_RECORD];
};

static void hang_up(struct peer *peer)
{
	connection_close(&peer->connection);
	bridge_set_link(&peer->port, false);
	peer->filled = 0;
}

static void take_frame(struct peer *peer, const u8 *bytes, size_t length)
{
	struct packet *frame;

	if (length < FRAME_HEADER_BYTES || length > FRAME_MAX_BYTES)
		return;

	frame = packet_new();
	memcpy(packet_put(frame, length), bytes, length);
	frame_pad(frame);
	bridge_send(&peer->port, frame);
}

static void take_records(struct peer *peer)
{
	size_t at = 0;

	while (peer->filled - at >= LENGTH_BYTES) {
		size_t length = load_be32(peer->input + at);

		if (length > LONGEST_RECORD) {
			warnx("the peer announced a frame of %zu bytes; hanging up", length);
			hang_up(peer);
			return;
		}
		if (!range_fits(at + LENGTH_BYTES, length, peer->filled))
			break;
		take_frame(peer, peer->input + at + LENGTH_BYTES, length);
		at += LENGTH_BYTES + length;
	}
	peer->filled -= at;
	memmove(peer->input, peer->input + at, peer->filled);
}

static void readable(struct connection *connection)
{
	struct peer *peer = container_of(connection, struct peer, connection);
	ssize_t got = read(connection->watch.fd, peer->input + peer->filled,
			   sizeof(peer->input) - peer->filled);

	if (got > 0) {
		peer->filled += got;
		take_records(peer);
	} else if (!got || errno != EAGAIN) {
		hang_up(peer);
	}
}

static void deliver(struct bridge_port *port, const struct packet *frame)
{
	struct peer *peer = container_of(port, struct peer, port);
	u8 record[LENGTH_BYTES + PACKET_MAX_BYTES];

	if (peer->connection.unsent.length >= PEER_BACKLOG)
		return;

	store_be32(record, frame->length);
	memcpy(record + LENGTH_BYTES, frame->bytes, frame->length);
	connection_send(&peer->connection, record, LENGTH_BYTES + frame->length);
}

static void accepted(struct listener *listener, int fd)
{
	struct peer *peer = container_of(listener, struct peer, listener);

	if (peer->port.up) {
		warnx("a peer is connected already; refusing another");
		close(fd);
		return;
	}
	connection_open(&peer->connection, fd, readable);
	bridge_set_link(&peer->port, true);
}

struct peer *peer_create(struct bridge *bridge, const char *path)
{
	struct peer *peer = g_new0(struct peer, 1);

	if (!listener_open(&peer->listener, path, accepted)) {
		g_free(peer);
		return NULL;
	}
	peer->port.deliver = deliver;
	bridge_attach(bridge, &peer->port);
	return peer;
}

void peer_destroy(struct peer *peer)
{
	if (peer->port.up)
		hang_up(peer);
	bridge_detach(&peer->port);
	listener_close(&peer->listener);
	g_free(peer);
}
