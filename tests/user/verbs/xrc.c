// SPDX-License-Identifier: GPL-2.0
/* XRC: one connection that reaches every SRQ of a domain. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "lib/raw.h"

#define NO_FILE		(-1)
/* By this bit in a CQE's QP number the library knows to look for an SRQ. */
#define XRC_QPN_BIT	0x800000

static struct ibv_xrcd *try_domain(int fd, int flags)
{
	struct ibv_xrcd_init_attr attr = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = fd,
		.oflags = flags,
	};

	require_capability(IBV_DEVICE_XRC, "the device has no XRC");
	return ibv_open_xrcd(dev.context, &attr);
}

static struct ibv_xrcd *domain_new(int fd)
{
	return keep(XRCD, try_domain(fd, O_CREAT));
}

static int domain_file(void)
{
	FILE *file = tmpfile();

	CHECK(file);
	return fileno(file);
}

/* An SRQ with its own PD, CQ and buffer, dressed as the far end of @a's connection. */
static struct end *destination_new(struct ibv_xrcd *domain, struct end *a, struct ibv_qp *target)
{
	struct end *end = zalloc(sizeof(*end));
	struct ibv_srq_init_attr_ex init = {
		.attr = { .max_wr = 7, .max_sge = 1 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			     IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
		.srq_type = IBV_SRQT_XRC,
		.pd = pd_new(),
		.xrcd = domain,
		.cq = cq_new(7),
	};

	end->buffer = buffer_new(init.pd, 4 * KIB, ALL_RIGHTS);
	end->srq = keep(SRQ, ibv_create_srq_ex(dev.context, &init));
	end->recv_cq = init.cq;
	end->qp = target;
	end->peer = a;
	return end;
}

/* Returns the initiator; its peer is the target QP. */
static struct end *connection_new(struct ibv_xrcd *domain)
{
	struct end *a = pair_of(end_new(SHAPE(.type = IBV_QPT_XRC_SEND)),
				end_new(SHAPE(.type = IBV_QPT_XRC_RECV, .xrcd = domain)));

	connect_pair(a);
	return a;
}

static struct ibv_qp *try_open_target(struct ibv_xrcd *domain, uint32_t number)
{
	struct ibv_qp_open_attr attr = {
		.comp_mask = IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE,
		.qp_num = number,
		.xrcd = domain,
		.qp_type = IBV_QPT_XRC_RECV,
	};

	return ibv_open_qp(dev.context, &attr);
}

TEST(xrc_connection_feeds_several_srqs_each_on_its_own_cq)
{
	struct ibv_xrcd *domain = domain_new(NO_FILE);
	struct end *a = connection_new(domain), *target = a->peer;
	struct end *destinations[3];

	CHECK(target->qp->qp_num & XRC_QPN_BIT);
	CHECK(!(a->qp->qp_num & XRC_QPN_BIT));
	for (size_t i = 0; i < ARRAY_SIZE(destinations); i++)
		destinations[i] = destination_new(domain, a, target->qp);
	for (int i = 0; i < 40; i++) {
		step("message %d", i);
		a->peer = destinations[random_below(ARRAY_SIZE(destinations))];
		if (i % 4)
			send_message(a, random_below(3 * KIB));
		else
			send_with(a, 1 + random_below(16), IBV_SEND_INLINE);
	}
	for (size_t i = 0; i < ARRAY_SIZE(destinations); i++)
		expect_empty(destinations[i]->recv_cq);
	CHECK_EQ(query(target).dest_qp_num, a->qp->qp_num);
	CHECK_EQ(ibv_close_xrcd(domain), EBUSY);
}

TEST(xrc_rdma_and_atomics_use_the_pd_of_the_srq_they_name)
{
	struct ibv_xrcd *domain = domain_new(NO_FILE);
	struct end *a = connection_new(domain);
	struct end *other = destination_new(domain, a, a->peer->qp);
	struct ibv_send_wr *wr;

	a->peer = destination_new(domain, a, a->peer->qp);
	rdma(a, IBV_WR_RDMA_WRITE, 3, 3 * KIB);
	rdma(a, IBV_WR_RDMA_READ, 5, 3 * KIB);
	post_and_wait(a, request(a, IBV_WR_ATOMIC_FETCH_AND_ADD, 0, sizeof(uint64_t)));
	expect_copy(a->buffer, a->peer->buffer, 0, sizeof(uint64_t));

	wr = request(a, IBV_WR_RDMA_WRITE, 3 * KIB + 100, 100);
	CHECK_EQ(ibv_get_srq_num(other->srq, &wr->qp_type.xrc.remote_srqn), 0);
	post_and_fail(a, wr, IBV_WC_REM_ACCESS_ERR);
}

TEST(xrc_srq_of_another_domain_gets_nothing)
{
	struct end *a = connection_new(domain_new(NO_FILE));

	a->peer = destination_new(domain_new(NO_FILE), a, a->peer->qp);
	post_receive(a->peer, 0, 100);
	post_and_fail(a, request(a, IBV_WR_SEND, 0, 100), IBV_WC_REM_INV_REQ_ERR);
	expect_empty(a->peer->recv_cq);
}

/* An empty SRQ that could be reached would answer "receiver not ready". */
TEST(xrc_cannot_reach_a_basic_srq)
{
	struct end *a = connection_new(domain_new(NO_FILE));
	struct ibv_send_wr *wr = request(a, IBV_WR_SEND, 0, 100);
	struct raw *raw = raw_new();

	/* The library does not tell a basic SRQ's number. */
	CHECK_EQ(raw_create_srq(raw, 1, 1), 0);
	wr->qp_type.xrc.remote_srqn = raw->srq_number;
	post_and_fail(a, wr, IBV_WC_REM_INV_REQ_ERR);
}

TEST(xrc_srq_makes_the_sender_wait_and_reports_its_limit)
{
	struct ibv_xrcd *domain = domain_new(NO_FILE);
	struct end *a = connection_new(domain);
	struct ibv_srq_attr attr = { .srq_limit = 2 };
	struct end *b = destination_new(domain, a, a->peer->qp);
	struct ibv_send_wr *wr;

	a->peer = b;
	wr = request(a, IBV_WR_SEND, 0, 100);
	post(a, wr);
	settle();
	expect_empty(a->send_cq);
	expect_received(b, post_receive(b, 0, 100), 0, 100);
	expect_sent(a, wr);

	for (int i = 0; i < 3; i++)
		post_receive(b, 0, 0);
	CHECK_EQ(ibv_modify_srq(b->srq, &attr, IBV_SRQ_LIMIT), 0);
	for (int i = 0; i < 3; i++)
		post_and_wait(a, request(a, IBV_WR_SEND, 0, 0));
	expect_event(IBV_EVENT_SRQ_LIMIT_REACHED, b->srq);
}

TEST(xrc_target_lives_on_through_an_opened_handle)
{
	struct ibv_xrcd *domain = domain_new(NO_FILE);
	struct end *a = connection_new(domain);
	uint32_t number = a->peer->qp->qp_num;
	struct ibv_qp *opened = keep(QP, try_open_target(domain, number));

	CHECK(!try_open_target(domain_new(NO_FILE), number));
	destroy(a->peer->qp);
	a->peer = destination_new(domain, a, opened);
	send_message(a, 100);
	CHECK_EQ(query(a->peer).qp_state, IBV_QPS_RTS);
	destroy(opened);
	CHECK(!try_open_target(domain, number));
}

/* ib_uverbs gives events only to the creator, not to handles from ibv_open_qp(). */
TEST(xrc_target_in_rtr_reports_its_first_packet)
{
	struct ibv_xrcd *domain = domain_new(NO_FILE);
	struct end *target = end_new(SHAPE(.type = IBV_QPT_XRC_RECV, .xrcd = domain));
	struct end *a = pair_of(end_new(SHAPE(.type = IBV_QPT_XRC_SEND)), target);

	raise_to(a, IBV_QPS_RTS);
	raise_to(target, IBV_QPS_RTR);
	a->peer = destination_new(domain, a, target->qp);
	send_message(a, 1);
	expect_event(IBV_EVENT_COMM_EST, target->qp);
}

TEST(xrc_domain_file_honours_the_open_flags)
{
	int fd = domain_file();

	CHECK(!try_domain(fd, 0));
	domain_new(fd);
	CHECK(!try_domain(fd, O_CREAT | O_EXCL));
	keep(XRCD, try_domain(fd, 0));
}

#define SHARED_BYTES	2000

static void tell(int socket, const void *bytes, size_t len)
{
	CHECK_EQ(send(socket, bytes, len, MSG_NOSIGNAL), len);
}

static void hear(int socket, void *bytes, size_t len)
{
	CHECK_EQ(recv(socket, bytes, len, 0), len);
}

/* The second process: joins the domain, opens the first one's target, and receives. */
static _Noreturn void receive_in_shared_domain(int fd, int socket)
{
	struct end sender = { .buffer = buffer_at(pages_new(4 * KIB) + GUARD_BYTES, SHARED_BYTES) };
	struct ibv_xrcd *domain;
	uint32_t number;
	struct end *b;
	uint64_t id;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	hear(socket, &number, sizeof(number));
	session_open();
	domain = keep(XRCD, try_domain(fd, 0));
	b = destination_new(domain, &sender, keep(QP, try_open_target(domain, number)));
	id = post_receive(b, 0, SHARED_BYTES);
	CHECK_EQ(ibv_get_srq_num(b->srq, &number), 0);
	tell(socket, &number, sizeof(number));

	hear(socket, sender.buffer->data, SHARED_BYTES);
	accept_bytes(sender.buffer, 0, SHARED_BYTES);
	expect_received(b, id, 0, SHARED_BYTES);
	session_close();
	_exit(EXIT_SUCCESS);
}

TEST(xrc_domain_is_shared_by_two_processes_through_a_file)
{
	int fd = domain_file(), sockets[2], status;
	struct ibv_xrcd *domain = domain_new(fd);
	struct ibv_send_wr *wr;
	struct end *a;
	pid_t child;

	CHECK_EQ(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets), 0);
	child = fork();
	CHECK(child >= 0);
	if (!child)
		receive_in_shared_domain(fd, sockets[1]);
	close(sockets[1]);

	a = connection_new(domain);
	wr = request(a, IBV_WR_SEND, 0, SHARED_BYTES);
	scramble(a->buffer, 0, SHARED_BYTES);
	tell(sockets[0], &a->peer->qp->qp_num, sizeof(uint32_t));
	hear(sockets[0], &wr->qp_type.xrc.remote_srqn, sizeof(uint32_t));
	post_and_wait(a, wr);
	tell(sockets[0], a->buffer->data, SHARED_BYTES);
	CHECK_EQ(waitpid(child, &status, 0), child);
	CHECK_EQ(status, 0);

	/* The domain and the target outlive the process that left. */
	a->peer = destination_new(domain, a, a->peer->qp);
	send_message(a, 100);
}
