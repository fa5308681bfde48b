/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What tests are written in. A helper that cannot do its job fails the test,
 * so callers check nothing. When a test returns, every buffer is compared with
 * what the test said it should hold, and every object is destroyed.
 */
#ifndef VERBS_TEST_FIXTURE_H
#define VERBS_TEST_FIXTURE_H

#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include <infiniband/verbs.h>

#include "harness.h"

#define KIB		1024UL
#define MIB		(KIB * KIB)
#define GRH_BYTES	sizeof(struct ibv_grh)
#define PSN_MASK	0xffffff
#define MAX_SGE		64
#define REMOTE_RIGHTS	(IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | \
			 IBV_ACCESS_REMOTE_ATOMIC)
#define ALL_RIGHTS	(IBV_ACCESS_LOCAL_WRITE | REMOTE_RIGHTS)

/* The pages of the mlx4 ABI, by their offset in the device file. */
enum { DOORBELL_PAGE = 0, BLUEFLAME_PAGE = 1, CLOCK_PAGE = 3 };

/* session.c: the open device, and the objects that a test makes on it */

struct device {
	struct ibv_device *device;
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_device_attr attr;
	size_t page_size;
	int port;		/* the port under test */
	int other_port;
	int gid_index;		/* on the port under test */
};

extern struct device dev;

void session_open(void);
void session_close(void);
void require_capability(unsigned int flags, const char *reason);
/* Returns the mask of the bits that a timestamp has. */
uint64_t require_clock(void);
void read_line(const char *directory, const char *name, char *line, size_t size);
void *zalloc(size_t size);

enum kind { PD, MR, MW, AH, CHANNEL, CQ, SRQ, QP, XRCD, WQ, TABLE, FLOW };

/* Fails if @object is NULL; else has it destroyed at the end, newest first. */
void *keep(enum kind kind, void *object);
/* Destroys a kept object now. */
void destroy(void *object);
/* All that this thread has kept. */
void destroy_all(void);

struct ibv_pd *pd_new(void);
struct ibv_cq *cq_new(int entries);
struct ibv_srq *srq_new(uint32_t max_wr, uint32_t max_sge);

/* port.c: the ports and their addresses */

#define NO_VLAN		(-1)

const struct ibv_port_attr *port_attr(int port);
/* Of the port under test. */
bool on_ethernet(void);
/* The other port must be active, and on the same link layer. */
void require_second_port(void);
/* The chosen GID, or the other port's GID of the same kind. */
struct ibv_gid_entry port_gid_entry(int port);
union ibv_gid port_gid(int port);
int vlan_of(const struct ibv_gid_entry *entry);
/* Whether the chosen GID makes packets with an IPv4 header. */
bool over_ipv4(void);
size_t mtu_bytes(enum ibv_mtu mtu);

/* event.c: asynchronous and completion events */

/* Waits for the event. Others that come first stay for later calls. */
void expect_event(enum ibv_event_type type, const void *object);
void expect_no_event(void);
/* Without this, an event that nobody asked for fails the test at its end. */
void tolerate_events(void);
void events_close(void);

struct ibv_comp_channel *channel_new(void);
struct ibv_cq *cq_with_events(struct ibv_comp_channel *channel, int entries, int vector);
void expect_cq_event(struct ibv_cq *cq);
void expect_no_cq_event(struct ibv_comp_channel *channel);

/* buffer.c: registered memory between guard bytes, and a copy of what it should hold */

struct buffer {
	uint8_t *data;
	uint8_t *expected;
	size_t len;
	uint64_t iova;
	struct ibv_mr *mr;
	struct buffer *next;
};

#define GUARD_BYTES	256

void *pages_new(size_t len);
struct buffer *buffer_new(struct ibv_pd *pd, size_t len, int access);
/* Not registered. GUARD_BYTES on either side of the range must be mapped. */
struct buffer *buffer_at(void *data, size_t len);
struct ibv_sge buffer_sge(const struct buffer *buffer, size_t offset, size_t len);
void scramble(struct buffer *buffer, size_t offset, size_t len);
void expect_bytes(struct buffer *buffer, size_t offset, const void *bytes, size_t len);
void expect_copy(struct buffer *to, const struct buffer *from, size_t offset, size_t len);
/* For a range that the specification leaves undefined. */
void accept_bytes(struct buffer *buffer, size_t offset, size_t len);
void verify(const struct buffer *buffer);
void verify_all(void);

/* endpoint.c: a QP with its CQs and buffer */

/* Zero picks a default. */
struct shape {
	enum ibv_qp_type type;
	struct ibv_qp_cap cap;
	size_t buffer_len;
	int port;
	bool signal_all;
	uint32_t create_flags;
	struct ibv_pd *pd;
	struct ibv_cq *send_cq;
	struct ibv_cq *recv_cq;
	struct ibv_srq *srq;
	struct ibv_xrcd *xrcd;
};

struct end {
	struct ibv_qp *qp;
	struct ibv_cq *send_cq;
	struct ibv_cq *recv_cq;
	struct ibv_srq *srq;		/* receives go here if set */
	struct ibv_qp_cap cap;
	struct buffer *buffer;
	struct ibv_qp_attr attr;	/* edit before the transition that takes it */
	struct ibv_ah *ah;
	struct end *peer;
};

#define SHAPE(...)	(&(const struct shape){ __VA_ARGS__ })

/* On Ethernet it has a GRH from the start. */
struct ibv_ah_attr path_between(int from_port, int to_port);
void add_grh(struct ibv_ah_attr *path, union ibv_gid destination);

struct ibv_qp_attr default_attr(int port);
struct end *end_new(const struct shape *shape);
/* Aims @from's attributes and requests at @to. */
void aim(struct end *from, struct end *to);
/* These three return the first end; the other is its peer. */
struct end *pair_of(struct end *a, struct end *b);
struct end *pair_new(const struct shape *shape);
struct end *pair_connected(const struct shape *shape);
void connect_pair(struct end *a);
/* Through RESET and back to RTS, as after an error. */
void reconnect(struct end *a);

int required_mask(const struct end *end, enum ibv_qp_state from, enum ibv_qp_state to);
int try_move(struct end *end, enum ibv_qp_state state, int optional_mask);
void move_with(struct end *end, enum ibv_qp_state state, int optional_mask);
void move_to(struct end *end, enum ibv_qp_state state);
/* From RESET, by way of the states between. */
void raise_to(struct end *end, enum ibv_qp_state state);
void drain(struct end *end);
struct ibv_qp_attr query(const struct end *end);
void await_state(const struct end *end, enum ibv_qp_state state);

/* work.c: work requests and completions */

#define LIVE_REQUESTS	128

/*
 * A signalled request for a range of @end's buffer, aimed at the same range of
 * its peer's. It may be edited, and lasts for LIVE_REQUESTS further calls.
 */
struct ibv_send_wr *request(struct end *end, enum ibv_wr_opcode opcode, size_t offset, size_t len);
uint64_t post(struct end *end, struct ibv_send_wr *wr);
uint64_t post_scatter(struct end *end, struct ibv_sge *list, int count);
/* On UD, the GRH_BYTES before @offset take the header. */
uint64_t post_receive(struct end *end, size_t offset, size_t len);

struct ibv_wc expect_completion(struct ibv_cq *cq, uint64_t id, enum ibv_wc_status status);
struct ibv_wc next_completion(struct ibv_cq *cq);
void expect_empty(struct ibv_cq *cq);
struct ibv_wc expect_sent(struct end *end, const struct ibv_send_wr *wr);
/* Also expects the peer's bytes in that range of @end's buffer. */
struct ibv_wc expect_received(struct end *end, uint64_t id, size_t offset, size_t len);
void post_and_wait(struct end *end, struct ibv_send_wr *wr);
void post_and_fail(struct end *end, struct ibv_send_wr *wr, enum ibv_wc_status status);

/* Sends fresh bytes to the peer, checks both sides, and returns the receive's completion. */
struct ibv_wc send_with(struct end *end, size_t len, unsigned int flags);
struct ibv_wc send_message(struct end *end, size_t len);
/* The same for an RDMA write or read on a reliable connection. */
void rdma(struct end *end, enum ibv_wr_opcode opcode, size_t offset, size_t len);
/* Deals random, separate pieces of @end's buffer that add up to @len. */
void deal_pieces(struct end *end, struct ibv_sge *list, int count, size_t len);
/* Expects in @to's pieces what @from's pieces hold. */
void expect_pieces(struct end *to, const struct ibv_sge *scatter, int nr_scatter,
		   const struct ibv_sge *gather, int nr_gather);
/* Gives the card the time of a round trip on another connection, before a test for absence. */
void settle(void);

/* The destination in the header that a datagram leaves before its payload. */
union ibv_gid received_dgid(const void *header);

/* Where send_with() puts its bytes: unaligned, and clear of a datagram's header. */
#define MESSAGE_OFFSET	67

#endif
