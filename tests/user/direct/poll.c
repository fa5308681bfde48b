// SPDX-License-Identifier: GPL-2.0
/* Polling in batches, many QPs on a CQ, errors, arming, and what a QP's release does to its CQ. */
#include "taken.h"

#define QPS	6
#define CQES	7

struct crowd {
	struct taken *members[QPS];
	struct mlx4d_cq *cq;
};

static struct crowd crowd_new(struct ibv_srq *srq)
{
	struct ibv_cq *cq = cq_new(CQES);
	struct crowd crowd = { .cq = granted(mlx4d_take_cq(cq)) };
	struct mlx4d_qp_attr attr = { .send_cq = crowd.cq };

	for (int i = 0; i < QPS; i++) {
		struct end *end = end_new(SHAPE(.send_cq = cq, .recv_cq = cq, .srq = srq));

		connect_pair(pair_of(end, end_new(SHAPE())));
		end->qp->qp_context = end;
		crowd.members[i] = take(end, attr);
		CHECK(crowd.members[i]->qp->context == end);
		attr.srq = crowd.members[i]->attr.srq;
	}
	return crowd;
}

/* Leaves the completion of a receive of fresh bytes in the member's CQ. */
static void complete(struct taken *member, uint64_t id)
{
	const struct ibv_sge sge = buffer_sge(member->end->buffer, 0, KIB);
	struct end *peer = member->end->peer;

	CHECK_EQ(member->attr.srq ? mlx4d_post_srq_recv(member->attr.srq, id, &sge, 1, 0) :
				    mlx4d_post_recv(member->qp, id, &sge, 1, 0), 0);
	scramble(peer->buffer, 0, KIB);
	expect_copy(member->end->buffer, peer->buffer, 0, KIB);
	post_and_wait(peer, request(peer, IBV_WR_SEND, 0, KIB));
	/* An ACK may overtake the CQE; a read may not. */
	post_and_wait(peer, request(peer, IBV_WR_RDMA_READ, 0, 0));
}

TEST(poll_takes_batches_of_many_qps)
{
	struct crowd crowd = crowd_new(NULL);
	struct taken *senders[CQES];
	struct mlx4d_wc wcs[CQES + 1];

	for (int round = 0; round < ROUNDS / CQES; round++) {
		unsigned int count = 1 + random_below(CQES), first = random_below(count + 1);

		for (unsigned int i = 0; i < count; i++) {
			senders[i] = crowd.members[random_below(QPS)];
			complete(senders[i], round * CQES + i);
		}
		CHECK_EQ(mlx4d_poll_cq(crowd.cq, first, wcs), first);
		CHECK_EQ(mlx4d_poll_cq(crowd.cq, CQES + 1 - first, wcs + first), count - first);
		for (unsigned int i = 0; i < count; i++)
			CHECK(wcs[i].wr_id == round * CQES + i && wcs[i].qp == senders[i]->qp);
		verify_all();
	}
}

/* The SRQ has no WQE to spare, so one that a release does not give back fails a later round. */
TEST(poll_misses_nothing_but_the_completions_of_a_released_qp)
{
	struct crowd crowd = crowd_new(srq_new(CQES, 1));
	struct mlx4d_wc wcs[CQES];

	for (int round = 0; round < 2 * CQES; round++) {
		struct taken **leaver = &crowd.members[round % QPS];
		struct taken *stayer = crowd.members[(round + 1) % QPS];
		unsigned int kept = 0;

		for (int i = 0; i < CQES; i++) {
			bool stays = random_below(2);

			complete(stays ? stayer : *leaver, stays ? kept++ : UINT32_MAX);
		}
		CHECK_EQ(mlx4d_release_qp((*leaver)->qp), 0);
		CHECK_EQ(query((*leaver)->end).qp_state, IBV_QPS_RESET);
		CHECK_EQ(mlx4d_poll_cq(crowd.cq, CQES, wcs), kept);
		for (unsigned int i = 0; i < kept; i++)
			CHECK(wcs[i].wr_id == i && wcs[i].qp == stayer->qp);

		reconnect((*leaver)->end);
		*leaver = take((*leaver)->end, (*leaver)->attr);
	}
}

TEST(poll_has_no_qp_for_one_that_was_not_taken)
{
	struct taken *a = taken_pair(IBV_QPT_RC, 0, 1);
	struct end *stranger = end_new(SHAPE(.send_cq = a->end->send_cq));

	connect_pair(pair_of(stranger, end_new(SHAPE())));
	post(stranger, request(stranger, IBV_WR_RDMA_READ, 0, 0));
	CHECK(!taken_wc(a->attr.send_cq, 0, IBV_WC_SUCCESS).qp);
	taken_post_and_wait(a, request(a->end, IBV_WR_RDMA_READ, 0, 0), IBV_WC_RDMA_READ);
}

static struct ibv_send_wr *faulty_write(struct end *end, enum ibv_wc_status status)
{
	struct ibv_send_wr *wr = request(end, IBV_WR_RDMA_WRITE, 0, 1);

	if (status == IBV_WC_LOC_PROT_ERR)
		wr->sg_list->addr--;
	else
		wr->wr.rdma.remote_addr--;
	return wr;
}

/* The provider's completion of the same fault is the yardstick for the vendor's syndrome. */
static void expect_error(enum ibv_wc_status status)
{
	struct taken *a = taken_pair(IBV_QPT_RC, 0, 1);
	struct end *plain = pair_connected(SHAPE());
	struct ibv_send_wr *wr = faulty_write(a->end, status);
	struct ibv_wc theirs = expect_completion(plain->send_cq,
						 post(plain, faulty_write(plain, status)), status);
	struct mlx4d_wc wc;

	CHECK_EQ(mlx4d_post_recv(a->qp, 1, NULL, 0, 0), 0);
	wr->send_flags = 0;
	wr->next = request(a->end, IBV_WR_RDMA_READ, 0, 0);
	taken_post(a, wr);
	wc = taken_wc(a->attr.send_cq, wr->wr_id, status);
	CHECK_EQ(mlx4d_wc_vendor_err(&wc), theirs.vendor_err);
	taken_wc(a->attr.send_cq, wr->next->wr_id, IBV_WC_WR_FLUSH_ERR);
	taken_wc(a->attr.recv_cq, 1, IBV_WC_WR_FLUSH_ERR);
	CHECK_EQ(mlx4d_send_credits(a->qp), a->end->cap.max_send_wr);
}

TEST(poll_gives_an_error_its_cause_and_flushes_the_rest)
{
	expect_error(IBV_WC_LOC_PROT_ERR);
	expect_error(IBV_WC_REM_ACCESS_ERR);
	CHECK_EQ(mlx4d_status_of_syndrome(0x15), IBV_WC_RETRY_EXC_ERR);
	CHECK_EQ(mlx4d_status_of_syndrome(0), IBV_WC_GENERAL_ERR);
	CHECK_EQ(mlx4d_status_of_syndrome(0xff), IBV_WC_GENERAL_ERR);
}

/* More rounds than the CQ has CQEs, and than the arm sequence number has values */
TEST(poll_after_arming_for_any_or_a_solicited_completion)
{
	struct ibv_comp_channel *channel = channel_new();
	struct end *end = end_new(SHAPE(.recv_cq = cq_with_events(channel, CQES, 0)));
	struct taken *b, *a;

	connect_pair(pair_of(end, end_new(SHAPE())));
	b = take(end, (struct mlx4d_qp_attr){});
	a = take(end->peer, (struct mlx4d_qp_attr){});
	for (uint64_t id = 0; id < 2 * CQES; id++) {
		bool solicited_only = id % 2;

		mlx4d_arm_cq(b->attr.recv_cq, solicited_only);
		for (int sent = 0; sent <= solicited_only; sent++) {
			struct ibv_send_wr *wr = request(a->end, IBV_WR_SEND, 0, 0);

			expect_no_cq_event(channel);
			wr->send_flags |= sent ? IBV_SEND_SOLICITED : 0;
			CHECK_EQ(mlx4d_post_recv(b->qp, id, NULL, 0, 0), 0);
			taken_post_and_wait(a, wr, IBV_WC_SEND);
			taken_wc(b->attr.recv_cq, id, IBV_WC_SUCCESS);
		}
		expect_cq_event(end->recv_cq);
	}
}
