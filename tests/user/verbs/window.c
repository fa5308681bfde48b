// SPDX-License-Identifier: GPL-2.0
/* Memory windows of both types, and invalidation. */
#include "lib/fixture.h"

#define WINDOW_OFFSET	1003
#define WINDOW_BYTES	(5 * KIB)

/* Requests come from @a; the window is at its peer, in a region with no remote rights. */
struct scene {
	struct end *a;
	struct end *b;
	struct ibv_mw *mw;
	struct ibv_mw_bind_info bind;
	uint32_t key;
};

static struct scene scene_new(enum ibv_mw_type type, unsigned int rights)
{
	struct scene s = { };

	if (type == IBV_MW_TYPE_1)
		require_capability(IBV_DEVICE_MEM_WINDOW, "the device has no memory windows");
	else
		require_capability(IBV_DEVICE_MEM_WINDOW_TYPE_2A | IBV_DEVICE_MEM_WINDOW_TYPE_2B,
				   "the device has no type 2 windows");
	s.a = pair_connected(SHAPE());
	s.b = s.a->peer;
	s.b->buffer = buffer_new(dev.pd, 8 * KIB, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND);
	s.mw = keep(MW, ibv_alloc_mw(dev.pd, type));
	s.key = s.mw->rkey;
	s.bind = (struct ibv_mw_bind_info){
		s.b->buffer->mr, s.b->buffer->iova + WINDOW_OFFSET, WINDOW_BYTES, rights,
	};
	return s;
}

static void bind_ends_with(struct scene *s, enum ibv_wc_status status)
{
	struct ibv_send_wr *wr = request(s->b, IBV_WR_BIND_MW, 0, 0);
	struct ibv_mw_bind bind = { wr->wr_id, IBV_SEND_SIGNALED, s->bind };

	if (s->mw->type == IBV_MW_TYPE_1) {
		CHECK_EQ(ibv_bind_mw(s->b->qp, s->mw, &bind), 0);
		s->key = s->mw->rkey;
	} else {
		s->key = ibv_inc_rkey(s->key);
		wr->bind_mw.mw = s->mw;
		wr->bind_mw.rkey = s->key;
		wr->bind_mw.bind_info = s->bind;
		post(s->b, wr);
	}
	if (status == IBV_WC_SUCCESS)
		expect_sent(s->b, wr);
	else
		expect_completion(s->b->send_cq, wr->wr_id, status);
}

static struct scene scene_bound(enum ibv_mw_type type, unsigned int rights)
{
	struct scene s = scene_new(type, rights);

	bind_ends_with(&s, IBV_WC_SUCCESS);
	return s;
}

static struct ibv_send_wr *through(struct scene *s, enum ibv_wr_opcode opcode, size_t offset,
				   size_t len)
{
	struct ibv_send_wr *wr = request(s->a, opcode, offset, len);

	scramble(s->a->buffer, offset, len);
	wr->wr.rdma.rkey = s->key;
	if (s->bind.mw_access_flags & IBV_ACCESS_ZERO_BASED)
		wr->wr.rdma.remote_addr -= s->bind.addr;
	return wr;
}

static void expect_open(struct scene *s)
{
	size_t offset = s->bind.addr - s->b->buffer->iova;

	post_and_wait(s->a, through(s, IBV_WR_RDMA_WRITE, offset, s->bind.length));
	post_and_wait(s->a, request(s->a, IBV_WR_RDMA_READ, 0, 0));
	expect_copy(s->b->buffer, s->a->buffer, offset, s->bind.length);
	verify_all();
}

static void expect_closed(struct scene *s, enum ibv_wr_opcode opcode, size_t offset)
{
	post_and_fail(s->a, through(s, opcode, offset, 1), IBV_WC_REM_ACCESS_ERR);
	verify_all();
}

static void check_bounds_and_rights(enum ibv_mw_type type)
{
	static const struct {
		enum ibv_wr_opcode opcode;
		size_t offset;
	} trespasses[] = {
		{ IBV_WR_RDMA_WRITE, WINDOW_OFFSET - 1 },
		{ IBV_WR_RDMA_WRITE, WINDOW_OFFSET + WINDOW_BYTES },
		{ IBV_WR_RDMA_READ, WINDOW_OFFSET },
	};

	for (size_t i = 0; i < ARRAY_SIZE(trespasses); i++) {
		struct scene s = scene_bound(type, IBV_ACCESS_REMOTE_WRITE);

		step("case %zu", i);
		expect_open(&s);
		expect_closed(&s, trespasses[i].opcode, trespasses[i].offset);
	}
}

TEST(window_type_1_opens_only_its_range_with_only_its_rights)
{
	check_bounds_and_rights(IBV_MW_TYPE_1);
}

TEST(window_type_2_opens_only_its_range_with_only_its_rights)
{
	check_bounds_and_rights(IBV_MW_TYPE_2);
}

TEST(window_opens_nothing_before_it_is_bound_or_after_it_is_freed)
{
	struct scene s = scene_new(IBV_MW_TYPE_1, IBV_ACCESS_REMOTE_WRITE);

	expect_closed(&s, IBV_WR_RDMA_WRITE, WINDOW_OFFSET);
	reconnect(s.a);
	bind_ends_with(&s, IBV_WC_SUCCESS);
	expect_open(&s);
	destroy(s.mw);
	expect_closed(&s, IBV_WR_RDMA_WRITE, WINDOW_OFFSET);
}

TEST(window_type_1_forgets_its_old_key_when_bound_again)
{
	struct scene s = scene_bound(IBV_MW_TYPE_1, IBV_ACCESS_REMOTE_WRITE);
	uint32_t old_key = s.key;

	s.bind.addr += KIB;
	bind_ends_with(&s, IBV_WC_SUCCESS);
	expect_open(&s);
	s.key = old_key;
	expect_closed(&s, IBV_WR_RDMA_WRITE, WINDOW_OFFSET + KIB);
}

TEST(window_type_1_holds_its_region_until_it_is_unbound)
{
	struct scene s = scene_bound(IBV_MW_TYPE_1, IBV_ACCESS_REMOTE_WRITE);

	CHECK(ibv_dereg_mr(s.bind.mr));
	expect_open(&s);
	s.bind.length = 0;
	bind_ends_with(&s, IBV_WC_SUCCESS);
	expect_closed(&s, IBV_WR_RDMA_WRITE, WINDOW_OFFSET);
	destroy(s.bind.mr);
}

TEST(window_type_1_serves_any_qp_of_its_pd)
{
	struct scene s = scene_bound(IBV_MW_TYPE_1, IBV_ACCESS_REMOTE_WRITE);

	s.a = pair_connected(SHAPE());
	s.a->peer->buffer = s.b->buffer;
	expect_open(&s);
}

TEST(window_type_2_serves_only_the_qp_that_bound_it)
{
	struct scene s = scene_bound(IBV_MW_TYPE_2, IBV_ACCESS_REMOTE_WRITE);

	s.a = pair_connected(SHAPE());
	s.a->peer->buffer = s.b->buffer;
	expect_closed(&s, IBV_WR_RDMA_WRITE, WINDOW_OFFSET);
}

TEST(window_bind_needs_the_right_the_range_and_the_pd)
{
	struct scene s = scene_new(IBV_MW_TYPE_1, IBV_ACCESS_REMOTE_WRITE);
	struct buffer *closed;

	step("past the region's end");
	s.bind.length = s.b->buffer->len - WINDOW_OFFSET + 1;
	bind_ends_with(&s, IBV_WC_MW_BIND_ERR);

	step("a region that allows no windows");
	s = scene_new(IBV_MW_TYPE_1, IBV_ACCESS_REMOTE_WRITE);
	closed = buffer_new(dev.pd, s.b->buffer->len, ALL_RIGHTS);
	s.bind.mr = closed->mr;
	s.bind.addr = closed->iova + WINDOW_OFFSET;
	bind_ends_with(&s, IBV_WC_MW_BIND_ERR);

	step("a QP of another PD");
	s = scene_new(IBV_MW_TYPE_1, IBV_ACCESS_REMOTE_WRITE);
	s.b = pair_connected(SHAPE(.pd = pd_new()));
	bind_ends_with(&s, IBV_WC_MW_BIND_ERR);
}

TEST(window_type_2_may_be_zero_based)
{
	struct scene s = scene_bound(IBV_MW_TYPE_2,
				     IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_ZERO_BASED);

	expect_open(&s);
	expect_closed(&s, IBV_WR_RDMA_WRITE, WINDOW_OFFSET + WINDOW_BYTES);
}

static void invalidate_locally(struct scene *s)
{
	struct ibv_send_wr *wr = request(s->b, IBV_WR_LOCAL_INV, 0, 0);

	wr->invalidate_rkey = s->key;
	post_and_wait(s->b, wr);
}

TEST(window_type_2_closes_on_local_invalidation)
{
	struct scene s = scene_bound(IBV_MW_TYPE_2, IBV_ACCESS_REMOTE_WRITE);

	invalidate_locally(&s);
	expect_closed(&s, IBV_WR_RDMA_WRITE, WINDOW_OFFSET);
}

TEST(window_type_2_binds_again_only_after_invalidation)
{
	struct scene s = scene_bound(IBV_MW_TYPE_2, IBV_ACCESS_REMOTE_WRITE);

	invalidate_locally(&s);
	s.bind.addr += KIB;
	bind_ends_with(&s, IBV_WC_SUCCESS);
	expect_open(&s);
	bind_ends_with(&s, IBV_WC_MW_BIND_ERR);
}

TEST(window_type_2_closes_on_a_send_with_invalidate)
{
	struct scene s = scene_bound(IBV_MW_TYPE_2, IBV_ACCESS_REMOTE_WRITE);
	struct ibv_send_wr *wr = request(s.a, IBV_WR_SEND_WITH_INV, 0, 3 * KIB);
	uint64_t id = post_receive(s.b, 0, 3 * KIB);
	struct ibv_wc wc;

	expect_open(&s);
	wr->invalidate_rkey = s.key;
	post_and_wait(s.a, wr);
	wc = expect_received(s.b, id, 0, 3 * KIB);
	CHECK(wc.wc_flags & IBV_WC_WITH_INV);
	CHECK_EQ(wc.invalidated_rkey, s.key);
	expect_closed(&s, IBV_WR_RDMA_WRITE, WINDOW_OFFSET);
}

TEST(window_type_1_survives_a_send_with_invalidate)
{
	struct scene s = scene_bound(IBV_MW_TYPE_1, IBV_ACCESS_REMOTE_WRITE);
	struct ibv_send_wr *wr = request(s.a, IBV_WR_SEND_WITH_INV, 0, 0);

	require_capability(IBV_DEVICE_MEM_MGT_EXTENSIONS, "the device has no invalidation");
	wr->invalidate_rkey = s.key;
	post_receive(s.b, 0, 0);
	post(s.a, wr);
	CHECK(next_completion(s.b->recv_cq).status != IBV_WC_SUCCESS);
	reconnect(s.a);
	expect_open(&s);
}
