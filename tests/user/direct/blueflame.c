// SPDX-License-Identifier: GPL-2.0
/* BlueFlame registers: who gets which, and what goes through them. These need the model. */
#include <pthread.h>

#include "taken.h"

/* Of the eight in a page, the provider has one. */
#define REGISTERS	7
#define THREADS		3

static void write_inline(struct taken *a, size_t len)
{
	struct ibv_send_wr *wr = request(a->end, IBV_WR_RDMA_WRITE, 0, len);

	scramble(a->end->buffer, 0, len);
	expect_copy(a->end->peer->buffer, a->end->buffer, 0, len);
	wr->send_flags |= IBV_SEND_INLINE;
	taken_post_and_wait(a, wr, IBV_WC_RDMA_WRITE);
}

static void expect_by_blueflame(struct taken *a, size_t len, long count)
{
	long before = model_counter("blueflame_sends");

	step("%zu bytes", len);
	write_inline(a, len);
	CHECK_EQ(model_counter("blueflame_sends") - before, count);
}

TEST(blueflame_registers_are_given_out_once_each)
{
	struct mlx4d_bf *registers[REGISTERS];
	struct taken *users[REGISTERS];

	for (int i = 0; i < REGISTERS; i++) {
		registers[i] = granted(mlx4d_alloc_bf(dev.context));
		CHECK_EQ(registers[i]->next_half % dev.page_size, (i + 1) * 512);
		users[i] = take(pair_connected(SHAPE()),
				(struct mlx4d_qp_attr){ .bf = registers[i] });
		for (int half = 0; half <= i % 2; half++)
			expect_by_blueflame(users[i], 8, 1);
	}
	expect_refusal(!mlx4d_alloc_bf(dev.context), ENOSPC, "all in use");

	for (int i = 0; i < REGISTERS; i++) {
		expect_refusal(mlx4d_free_bf(registers[i]), EBUSY, "1 QPs on the BlueFlame");
		CHECK_EQ(mlx4d_release_qp(users[i]->qp), 0);
		CHECK_EQ(mlx4d_free_bf(registers[i]), 0);
		registers[i] = granted(mlx4d_alloc_bf(dev.context));
		CHECK_EQ(registers[i]->next_half % dev.page_size, (i + 1) * 512);
	}
	for (int i = 0; i < REGISTERS; i++)
		CHECK_EQ(mlx4d_free_bf(registers[i]), 0);
}

TEST(blueflame_takes_a_wqe_that_fits_half_a_register)
{
	struct taken *a = taken_pair(IBV_QPT_RC, 2 * MAX_INLINE, 1);
	struct end *end = pair_connected(SHAPE());
	struct ibv_context *other = ibv_open_device(dev.device);

	expect_by_blueflame(a, 208, 1);
	expect_by_blueflame(a, 209, 0);
	expect_by_blueflame(take(end->peer, (struct mlx4d_qp_attr){}), 8, 0);

	CHECK(other);
	a->attr.bf = granted(mlx4d_alloc_bf(other));
	expect_refusal(!mlx4d_take_qp(a->end->qp, &a->attr), EINVAL, "of another context");
}

/* Each thread has prepared requests of its own, since the fixture is for one thread. */
struct writer {
	struct taken *taken;	/* NULL for the thread that uses the provider */
	struct end *end;
	struct ibv_send_wr *wr;
};

static void *write_each_slot(void *argument)
{
	struct writer *writer = argument;
	struct ibv_send_wr *wr = writer->wr;

	for (int i = 0; i < 4 * ROUNDS; i++) {
		if (writer->taken)
			taken_post_and_wait(writer->taken, wr, IBV_WC_RDMA_WRITE);
		else
			post_and_wait(writer->end, wr);
		wr->sg_list->addr += sizeof(uint64_t);
		wr->wr.rdma.remote_addr += sizeof(uint64_t);
	}
	return NULL;
}

/* The model compares each copy with its WQE, so two threads in one register are a violation. */
TEST(blueflame_serves_threads_beside_the_provider)
{
	size_t len = 4 * ROUNDS * sizeof(uint64_t) + MAX_INLINE - sizeof(uint64_t);
	long before = model_counter("blueflame_sends");
	struct writer writers[THREADS] = {};
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++) {
		struct writer *writer = &writers[i];

		writer->taken = i ? taken_pair(IBV_QPT_RC, MAX_INLINE, 1) : NULL;
		writer->end = i ? writer->taken->end :
				  pair_connected(SHAPE(.cap.max_inline_data = MAX_INLINE));
		writer->wr = request(writer->end, IBV_WR_RDMA_WRITE, 0, MAX_INLINE);
		writer->wr->send_flags |= IBV_SEND_INLINE;
		expect_copy(writer->end->peer->buffer, writer->end->buffer, 0, len);
	}
	for (int i = 0; i < THREADS; i++)
		CHECK_EQ(pthread_create(&threads[i], NULL, write_each_slot, &writers[i]), 0);
	for (int i = 0; i < THREADS; i++)
		CHECK_EQ(pthread_join(threads[i], NULL), 0);
	CHECK_EQ(model_counter("blueflame_sends") - before, THREADS * 4 * ROUNDS);
}

/* For a VF, or after "cxctl blueflame off" */
TEST(no_blueflame_leaves_doorbells)
{
	struct taken *a = taken_pair(IBV_QPT_RC, MAX_INLINE, 1);

	expect_refusal(!mlx4d_alloc_bf(dev.context), EOPNOTSUPP, "has no BlueFlame");
	for (size_t len = 1; len < ROUNDS; len++)
		write_inline(a, len);
	taken_post_and_wait(a, request(a->end, IBV_WR_RDMA_READ, 0, 0), IBV_WC_RDMA_READ);
	CHECK_EQ(mlx4d_free_bf(NULL), 0);
}
