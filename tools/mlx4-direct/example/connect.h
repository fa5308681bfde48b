/* SPDX-License-Identifier: GPL-2.0 */
/* A UC QP with its buffers, set up through libibverbs. A local failure ends the program. */
#ifndef KV_CONNECT_H
#define KV_CONNECT_H

#include <stdbool.h>

#include <infiniband/verbs.h>

#define KV_MAX_MESSAGE	800
#define KV_DEPTH	64
#define KV_SIGNAL_EVERY	16

/* What each side tells the other, in network byte order */
struct kv_address {
	union ibv_gid gid;
	__be32 qpn;
	__be16 lid;
	__be16 mtu;
};

struct kv_connection {
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_qp *qp;
	struct ibv_mr *mr;
	uint8_t (*buffers)[KV_MAX_MESSAGE];	/* one for each receive */
	struct ibv_ah_attr path;
	struct kv_address address;
};

/* @name is NULL for the first device. */
struct ibv_context *kv_open_device(const char *name);
/* Leaves the QP in INIT, where it can be given its receives. */
void kv_create(struct kv_connection *connection, struct ibv_context *context, int port,
	       int gid_index);
/* Warns and returns false if the QP cannot be connected to that address. */
bool kv_connect(struct kv_connection *connection, const struct kv_address *peer);
void kv_destroy(struct kv_connection *connection);

/* Returns a TCP socket that listens if @host is NULL, and is otherwise connected to @host. */
int kv_socket(const char *host, const char *service);
/* Returns the next client's socket, which fails if the client is silent or its host has gone. */
int kv_accept(int listener);

#endif
