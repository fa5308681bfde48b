/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests share. Every helper checks its own steps, and defers its own undoing. */
#ifndef KVERBS_FIXTURE_H
#define KVERBS_FIXTURE_H

#include <linux/sizes.h>
#include <rdma/ib_verbs.h>

#include "harness.h"

#define PORT		1
#define QKEY		0x1badcafe
#define FIRST_PSN	0xfffffa	/* soon wraps */
#define GRH_BYTES	40
#define DEPTH		8
#define MOST_SGES	8

/*
 * Memory is named by its offset in one arena. SOURCE holds a pattern with no
 * short period, and TARGET holds BLANK.
 */
#define SOURCE		0
#define TARGET		SZ_64K
#define ARENA_BYTES	SZ_128K
#define BLANK		0xee

/* Regions map the arena in pages of this size, and start at this address. */
#define REGION_PAGE	SZ_4K
#define REGION_IOVA	0x00c0ffee00000000ULL
#define ALL_ACCESS	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ | \
			 IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC)

struct fixture {
	struct ib_device *device;
	struct ib_pd *pd;
	u8 *arena;
	dma_addr_t arena_dma;
	u16 lid;
	union ib_gid gid;
	u8 gid_index;
	bool ethernet;
	/* On Ethernet, what the GID stands for */
	bool over_udp;
	bool over_ipv4;
	u8 mac[ETH_ALEN];
};

extern struct fixture fixture;

/* The context of each CQ, QP and SRQ. */
struct events {
	atomic_t completions;
	unsigned long seen;	/* a bit for each enum ib_event_type */
};

/* Zero stands for the fixture's PD, a new CQ, DEPTH, and one SGE. */
struct qp_options {
	enum ib_qp_type type;
	struct ib_pd *pd;
	struct ib_cq *send_cq;
	struct ib_cq *recv_cq;
	struct ib_srq *srq;
	u32 depth;
	u32 sges;
	u32 create_flags;
	bool signal_all;
};

/* Two QPs, ready for traffic from one to the other. */
struct link {
	struct ib_qp *sender;
	struct ib_qp *receiver;
	struct ib_qp_cap sender_cap;
	struct ib_qp_cap receiver_cap;
	/* On UD only: the address, and the room for a GRH before each message */
	struct ib_ah *ah;
	u32 lead;
};

/* Any send request, with room for its list. */
struct request {
	union {
		struct ib_send_wr wr;
		struct ib_rdma_wr rdma;
		struct ib_atomic_wr atomic;
		struct ib_ud_wr ud;
		struct ib_reg_wr reg;
	};
	struct ib_sge sges[MOST_SGES];
};

/* Counts the flushed requests that name @cqe, on a CQ that the core polls. */
struct tally {
	struct ib_cqe cqe;
	atomic_t flushed;
};

/* fixture.c: objects */
/* A negative @gid_index stands for the last GID in the table. */
void fixture_set_up(struct ib_device *device, int gid_index);
struct ib_pd *pd_new(unsigned int flags);
struct ib_cq *cq_new(int entries, int vector);
struct ib_cq *polled_cq_new(enum ib_poll_context context);
struct ib_srq *srq_new(struct ib_srq_attr *attr);
struct ib_mr *mr_new(u32 pages);
struct rdma_ah_attr own_address(bool with_grh);
struct ib_ah *ah_new(struct ib_pd *pd, struct rdma_ah_attr attr);
struct ib_qp *qp_new(const struct qp_options *options, struct ib_qp_cap *cap);
void qp_connect(struct ib_qp *qp, const struct ib_qp *peer);
void qp_move(struct ib_qp *qp, enum ib_qp_state state);
enum ib_qp_state qp_state(struct ib_qp *qp);
struct link *link_between(const struct qp_options *sender, const struct qp_options *receiver);
struct link *link_new(enum ib_qp_type type);
bool has_seen(void *context, enum ib_event_type event);

/* work.c: requests, completions and the bytes that they move */
struct ib_sge sge_at(u32 offset, u32 length);
/* Signalled, with one SGE unless @length is 0, and addressed if @link is UD. */
void request_init(struct request *request, const struct link *link, enum ib_wr_opcode opcode,
		  u32 offset, u32 length);
void post(struct ib_qp *qp, struct request *request);
void post_receive_list(struct ib_qp *qp, u64 id, struct ib_sge *sges, int count);
void post_receive(struct ib_qp *qp, u64 id, u32 offset, u32 length);
struct ib_wc expect_status(struct ib_cq *cq, u64 id, enum ib_wc_status status);
struct ib_wc expect(struct ib_cq *cq, u64 id, enum ib_wc_opcode opcode);
void expect_empty(struct ib_cq *cq);
struct tally *tally_new(void);
/* Posts on the sender, and waits for success. */
struct ib_wc perform_request(struct link *link, struct request *request, enum ib_wc_opcode opcode);
void send_bytes(struct link *link, u32 offset, u32 length);
void register_region(struct ib_qp *qp, struct ib_mr *mr, int access);
/* A region over TARGET, which it shows at REGION_IOVA. */
struct ib_mr *expose_target(struct link *link, int access);
bool is_copy(u32 offset, u32 original, u32 length);
bool is_blank(u32 offset, u32 length);
/* What the link layer adds to the flags of each receive on @qp */
int link_flags(const struct ib_qp *qp);
/* @wc must be that of a packet sent to ourselves with @sl. */
void check_sender(const struct ib_wc *wc, u8 sl);
/* @grh must be that of a packet sent to ourselves by @route. */
void check_grh(const struct ib_grh *grh, const struct ib_global_route *route);

#endif
