// SPDX-License-Identifier: GPL-2.0
/* Set-up, which is the same with and without mlx4-direct. */
#include <endian.h>
#include <err.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "connect.h"

#define HOP_LIMIT	64
#define SILENT_SECONDS	20

static void *made(void *object, const char *what)
{
	if (!object)
		err(EXIT_FAILURE, "cannot create %s", what);
	return object;
}

static void check(int error, const char *what)
{
	if (error)
		errx(EXIT_FAILURE, "cannot %s: %s", what, strerror(error > 0 ? error : errno));
}

struct ibv_context *kv_open_device(const char *name)
{
	struct ibv_device **devices = made(ibv_get_device_list(NULL), "a list of devices");
	struct ibv_device **device = devices;
	struct ibv_context *context;

	while (*device && name && strcmp(ibv_get_device_name(*device), name))
		device++;
	if (!*device)
		errx(EXIT_FAILURE, "there is no RDMA device%s%s", name ? " " : "", name ?: "");

	context = made(ibv_open_device(*device), "a context");
	ibv_free_device_list(devices);
	return context;
}

static void find_address(struct kv_connection *connection, int port, int gid_index)
{
	struct ibv_context *context = connection->pd->context;
	struct ibv_port_attr attr;

	check(ibv_query_port(context, port, &attr), "query the port");
	if (attr.state != IBV_PORT_ACTIVE)
		errx(EXIT_FAILURE, "port %d is not active", port);
	check(ibv_query_gid(context, port, gid_index, &connection->address.gid), "query the GID");

	connection->address.qpn = htobe32(connection->qp->qp_num);
	connection->address.lid = htobe16(attr.lid);
	connection->address.mtu = htobe16(attr.active_mtu);
	connection->path = (struct ibv_ah_attr){
		.port_num = port,
		.is_global = attr.link_layer == IBV_LINK_LAYER_ETHERNET,
		.grh = { .sgid_index = gid_index, .hop_limit = HOP_LIMIT },
	};
}

void kv_create(struct kv_connection *connection, struct ibv_context *context, int port,
	       int gid_index)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT, .port_num = port };
	struct ibv_qp_init_attr init = {
		.qp_type = IBV_QPT_UC,
		.cap = {
			.max_send_wr = KV_DEPTH, .max_send_sge = 1,
			.max_recv_wr = KV_DEPTH, .max_recv_sge = 1,
			.max_inline_data = KV_MAX_MESSAGE,
		},
	};

	connection->pd = made(ibv_alloc_pd(context), "a PD");
	connection->buffers = made(calloc(KV_DEPTH, KV_MAX_MESSAGE), "the buffers");
	connection->mr = made(ibv_reg_mr(connection->pd, connection->buffers,
					 KV_DEPTH * KV_MAX_MESSAGE, IBV_ACCESS_LOCAL_WRITE),
			      "an MR");
	connection->cq = made(ibv_create_cq(context, 2 * KV_DEPTH, NULL, NULL, 0), "a CQ");
	init.send_cq = connection->cq;
	init.recv_cq = connection->cq;
	connection->qp = made(ibv_create_qp(connection->pd, &init), "a QP");

	find_address(connection, port, gid_index);
	check(ibv_modify_qp(connection->qp, &attr,
			    IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS),
	      "move the QP to INIT");
}

bool kv_connect(struct kv_connection *connection, const struct kv_address *peer)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_RTR,
		.ah_attr = connection->path,
		.dest_qp_num = be32toh(peer->qpn),
		.path_mtu = MIN(be16toh(peer->mtu), be16toh(connection->address.mtu)),
	};
	int error;

	attr.ah_attr.dlid = be16toh(peer->lid);
	attr.ah_attr.grh.dgid = peer->gid;
	error = ibv_modify_qp(connection->qp, &attr, IBV_QP_STATE | IBV_QP_AV | IBV_QP_DEST_QPN |
						     IBV_QP_PATH_MTU | IBV_QP_RQ_PSN);
	if (error) {
		warnx("cannot connect the QP to the peer's address: %s", strerror(error));
		return false;
	}

	attr.qp_state = IBV_QPS_RTS;
	check(ibv_modify_qp(connection->qp, &attr, IBV_QP_STATE | IBV_QP_SQ_PSN),
	      "move the QP to RTS");
	return true;
}

void kv_destroy(struct kv_connection *connection)
{
	check(ibv_destroy_qp(connection->qp), "destroy the QP");
	check(ibv_destroy_cq(connection->cq), "destroy the CQ");
	check(ibv_dereg_mr(connection->mr), "deregister the MR");
	check(ibv_dealloc_pd(connection->pd), "free the PD");
	free(connection->buffers);
}

static int listen_at(int fd, const struct addrinfo *address)
{
	const int on = 1;

	return setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) ?:
	       bind(fd, address->ai_addr, address->ai_addrlen) ?: listen(fd, SOMAXCONN);
}

static int open_socket(const struct addrinfo *address, int listens)
{
	int fd = socket(address->ai_family, SOCK_STREAM, 0);

	if (fd < 0)
		return -1;
	if (listens ? !listen_at(fd, address) : !connect(fd, address->ai_addr, address->ai_addrlen))
		return fd;

	close(fd);
	return -1;
}

int kv_socket(const char *host, const char *service)
{
	const struct addrinfo hints = { .ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM };
	struct addrinfo *addresses;
	int fd = -1, error = getaddrinfo(host, service, &hints, &addresses);

	if (error)
		errx(EXIT_FAILURE, "%s, port %s: %s", host ?: "this host", service,
		     gai_strerror(error));
	for (const struct addrinfo *each = addresses; each && fd < 0; each = each->ai_next)
		fd = open_socket(each, !host);
	if (fd < 0)
		err(EXIT_FAILURE, "%s, port %s", host ?: "this host", service);

	freeaddrinfo(addresses);
	return fd;
}

int kv_accept(int listener)
{
	const struct timeval timeout = { .tv_sec = SILENT_SECONDS };
	const int on = 1, seconds = SILENT_SECONDS;
	int fd = accept(listener, NULL, NULL);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)) ||
	    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof(on)) ||
	    setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &seconds, sizeof(seconds)) ||
	    setsockopt(fd, IPPROTO_TCP, TCP_KEEPINTVL, &seconds, sizeof(seconds)))
		err(EXIT_FAILURE, "cannot accept a client");
	return fd;
}
