/* SPDX-License-Identifier: GPL-2.0 */
/* Unix stream sockets that never block the loop. */
#ifndef CXSIM_BASE_SOCKET_H
#define CXSIM_BASE_SOCKET_H

#include "base/loop.h"

struct listener {
	struct watch watch;
	char *path;
	void (*accepted)(struct listener *listener, int fd);
};

/* No input is read while replies wait to be sent, which bounds the send queue. */
struct connection {
	struct watch watch;
	GQueue unsent;
	size_t sent_of_first;
	bool congested;
	void (*readable)(struct connection *connection);
};

/* On failure returns false and sets errno. An existing file is not replaced. */
bool listener_open(struct listener *listener, const char *path,
		   void (*accepted)(struct listener *listener, int fd));
void listener_close(struct listener *listener);

void connection_open(struct connection *connection, int fd,
		     void (*readable)(struct connection *connection));
/* A closed peer is reported as end of input, not as an error here. */
void connection_send(struct connection *connection, const void *data, size_t length);
void connection_close(struct connection *connection);

#endif
