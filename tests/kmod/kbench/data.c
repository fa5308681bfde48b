// SPDX-License-Identifier: GPL-2.0
/* Times the calls of the data path, with interrupts off. Each QP sends to itself. */
#include <linux/debugfs.h>
#include <linux/delay.h>

#include "bench.h"

#define MOST_BATCH	16
/* SPREAD sends on each of these QPs in turn, as NVMe and NFS have many on one CQ. */
#define SPREAD_QPS	64
#define MESSAGE_BYTES	64
#define QKEY		1
#define RETRIES		7
#define ACK_TIMEOUT	20
/* The first wait for the card. It doubles whenever that has been too short. */
#define FIRST_WAIT_US	500
#define LAST_WAIT_US	(4 * USEC_PER_SEC)

enum kind { SEND, GATHER, RDMA_WRITE, DATAGRAM, SHARED, SPREAD, REGISTER, IDLE };

static const char *const kind_names[] = {
	"send", "gather", "write", "datagram", "shared", "spread", "register", "idle",
};

static struct loop {
	struct ib_cq *send_cq, *recv_cq;
	struct ib_srq *srq;
	struct ib_qp *rc, *ud, *on_srq, *spread[SPREAD_QPS];
	struct ib_ah *ah;
	struct ib_mr *fast_mr;
	void *memory;
	dma_addr_t dma;
} loop;

/* The last round's nanoseconds */
static struct {
	u64 post_send, poll_send, post_recv, poll_recv, map, arm;
} spent;

/* With those that had to be repeated */
static u64 rounds;

static union request {
	struct ib_send_wr wr;
	struct ib_rdma_wr rdma;
	struct ib_ud_wr ud;
	struct ib_reg_wr reg;
} sends[MOST_BATCH];
static struct ib_recv_wr receives[MOST_BATCH];
static struct ib_wc completions[MOST_BATCH];
static struct ib_sge sources[2], target;

/* Reading the clock twice shows what one reading costs. */
#define TIMED(total, call) ({					\
	u64 before, start, *sum = (total);			\
	int result;						\
								\
	local_irq_disable();					\
	before = ktime_get_raw_ns();				\
	start = ktime_get_raw_ns();				\
	result = (call);					\
	*sum = ktime_get_raw_ns() - start - (start - before);	\
	local_irq_enable();					\
	result;							\
})

static void write_send(enum kind kind, union request *request)
{
	*request = (union request) {};
	request->wr = (struct ib_send_wr) {
		.opcode = IB_WR_SEND, .send_flags = IB_SEND_SIGNALED,
		.sg_list = sources, .num_sge = kind == GATHER ? 2 : 1,
	};
	if (kind == RDMA_WRITE) {
		request->wr.opcode = IB_WR_RDMA_WRITE;
		request->rdma.remote_addr = target.addr;
		request->rdma.rkey = loop.fast_mr->rkey;
	} else if (kind == DATAGRAM) {
		request->ud.ah = loop.ah;
		request->ud.remote_qpn = loop.ud->qp_num;
		request->ud.remote_qkey = QKEY;
	} else if (kind == REGISTER) {
		request->wr.opcode = IB_WR_REG_MR;
		request->wr.num_sge = 0;
		request->reg.mr = loop.fast_mr;
		request->reg.key = loop.fast_mr->rkey;
		request->reg.access = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE;
	}
}

static int post_receives(enum kind kind, struct ib_qp *qp, unsigned int batch)
{
	for (unsigned int i = 0; i < batch; i++)
		receives[i] = (struct ib_recv_wr) {
			.next = i + 1 < batch ? &receives[i + 1] : NULL,
			.sg_list = &target, .num_sge = 1,
		};
	if (kind == SHARED)
		return TIMED(&spent.post_recv, ib_post_srq_recv(loop.srq, receives, NULL));
	return TIMED(&spent.post_recv, ib_post_recv(qp, receives, NULL));
}

/* Returns -EAGAIN if the timed poll has not found all, after it has taken the rest. */
static int collect(struct ib_cq *cq, unsigned int batch, u64 *time)
{
	unsigned long deadline = jiffies + usecs_to_jiffies(LAST_WAIT_US);
	int first = TIMED(time, ib_poll_cq(cq, batch, completions));
	int count = first;

	while (count >= 0 && count < batch && time_before(jiffies, deadline)) {
		fsleep(FIRST_WAIT_US);
		count += ib_poll_cq(cq, batch - count, completions + count);
	}
	if (count != batch)
		return -ETIMEDOUT;
	for (unsigned int i = 0; i < batch; i++)
		if (completions[i].status != IB_WC_SUCCESS)
			return -EIO;
	return first == batch ? 0 : -EAGAIN;
}

static int map_memory(void)
{
	struct scatterlist sg;
	int mapped;

	sg_init_table(&sg, 1);
	sg_dma_address(&sg) = loop.dma;
	sg_dma_len(&sg) = MR_PAGES * PAGE_SIZE;
	mapped = TIMED(&spent.map, ib_map_mr_sg(loop.fast_mr, &sg, 1, NULL, PAGE_SIZE));
	return mapped == 1 ? 0 : -EIO;
}

/* Unsignalled: the registration that follows shows that it has worked. */
static int invalidate(void)
{
	const struct ib_send_wr wr = {
		.opcode = IB_WR_LOCAL_INV, .ex.invalidate_rkey = loop.fast_mr->rkey,
	};

	return loop.fast_mr->length ? ib_post_send(loop.rc, &wr, NULL) : 0;
}

static int try_round(enum kind kind, unsigned int batch, unsigned long wait_us)
{
	struct ib_qp *qp = kind == DATAGRAM ? loop.ud : kind == SHARED ? loop.on_srq : loop.rc;
	bool received = kind != RDMA_WRITE && kind != REGISTER;
	int err, recv_err;

	rounds++;
	if (kind == REGISTER)
		err = invalidate() ?: map_memory();
	else
		err = received ? post_receives(kind, qp, batch) : 0;
	if (err)
		return err;

	for (unsigned int i = 0; i < batch; i++) {
		write_send(kind, &sends[i]);
		sends[i].wr.next = i + 1 < batch ? &sends[i + 1].wr : NULL;
	}
	err = TIMED(&spent.post_send, ib_post_send(qp, &sends[0].wr, NULL));
	if (err)
		return err;

	fsleep(wait_us);
	err = collect(loop.send_cq, batch, &spent.poll_send);
	recv_err = received ? collect(loop.recv_cq, batch, &spent.poll_recv) : 0;
	return err ?: recv_err;
}

/* Only the polls are timed. Each CQE is of another QP than the one before it. */
static int try_spread_round(unsigned int batch, unsigned long wait_us)
{
	static unsigned int turn;
	int err, recv_err;

	write_send(SEND, &sends[0]);
	for (unsigned int i = 0; i < batch; i++) {
		struct ib_qp *qp = loop.spread[turn++ % SPREAD_QPS];

		err = post_receives(SEND, qp, 1) ?: ib_post_send(qp, &sends[0].wr, NULL);
		if (err)
			return err;
	}

	fsleep(wait_us);
	err = collect(loop.send_cq, batch, &spent.poll_send);
	recv_err = collect(loop.recv_cq, batch, &spent.poll_recv);
	return err ?: recv_err;
}

int data_round(const char *name, unsigned int batch)
{
	int kind = match_string(kind_names, ARRAY_SIZE(kind_names), name);
	static unsigned long wait_us = FIRST_WAIT_US;
	int err;

	if (kind < 0 || !batch || batch > (kind == REGISTER ? 1 : MOST_BATCH))
		return -EINVAL;
	if (kind == IDLE)
		return TIMED(&spent.poll_send, ib_poll_cq(loop.send_cq, 1, completions)) ?:
		       TIMED(&spent.arm, ib_req_notify_cq(loop.recv_cq, IB_CQ_SOLICITED |
							    IB_CQ_REPORT_MISSED_EVENTS));

	for (;; wait_us *= 2) {
		err = kind == SPREAD ? try_spread_round(batch, wait_us) :
				       try_round(kind, batch, wait_us);
		if (err != -EAGAIN || wait_us >= LAST_WAIT_US)
			return err;
	}
}

static int connect_to_itself(struct ib_qp *qp)
{
	static const int rc_masks[] = {
		IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS,
		IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN |
			IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER,
		IB_QP_SQ_PSN | IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY |
			IB_QP_MAX_QP_RD_ATOMIC,
	};
	static const int ud_masks[] = {
		IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_QKEY, 0, IB_QP_SQ_PSN,
	};
	const int *masks = qp->qp_type == IB_QPT_UD ? ud_masks : rc_masks;
	struct ib_qp_attr attr = {
		.port_num = PORT, .qkey = QKEY, .qp_access_flags = IB_ACCESS_REMOTE_WRITE,
		.ah_attr = own_address(), .path_mtu = IB_MTU_1024, .dest_qp_num = qp->qp_num,
		.timeout = ACK_TIMEOUT, .retry_cnt = RETRIES, .rnr_retry = RETRIES,
	};
	int err = 0;

	for (attr.qp_state = IB_QPS_INIT; !err && attr.qp_state <= IB_QPS_RTS; attr.qp_state++)
		err = ib_modify_qp(qp, &attr, IB_QP_STATE | *masks++);
	return err;
}

#define MAKE(place, call) ({				\
	typeof(call) made = (call);			\
							\
	*(place) = IS_ERR(made) ? NULL : made;		\
	PTR_ERR_OR_ZERO(made);				\
})

static int make_spread_qps(void)
{
	int err = 0;

	for (size_t i = 0; !err && i < SPREAD_QPS; i++)
		err = MAKE(&loop.spread[i], new_qp(IB_QPT_RC, loop.send_cq, loop.recv_cq, NULL)) ?:
		      connect_to_itself(loop.spread[i]);
	return err;
}

static int make_loop(void)
{
	struct rdma_ah_attr address = own_address();

	return MAKE(&loop.send_cq, new_cq()) ?: MAKE(&loop.recv_cq, new_cq()) ?:
	       MAKE(&loop.srq, new_srq()) ?:
	       MAKE(&loop.ah, rdma_create_ah(bench_pd, &address, RDMA_CREATE_AH_SLEEPABLE)) ?:
	       MAKE(&loop.fast_mr, ib_alloc_mr(bench_pd, IB_MR_TYPE_MEM_REG, MR_PAGES)) ?:
	       MAKE(&loop.rc, new_qp(IB_QPT_RC, loop.send_cq, loop.recv_cq, NULL)) ?:
	       MAKE(&loop.ud, new_qp(IB_QPT_UD, loop.send_cq, loop.recv_cq, NULL)) ?:
	       MAKE(&loop.on_srq, new_qp(IB_QPT_RC, loop.send_cq, loop.recv_cq, loop.srq)) ?:
	       connect_to_itself(loop.rc) ?: connect_to_itself(loop.ud) ?:
	       connect_to_itself(loop.on_srq) ?: make_spread_qps();
}

int data_start(struct dentry *directory)
{
	debugfs_create_u64("rounds", 0400, directory, &rounds);
	debugfs_create_u64("post_send", 0400, directory, &spent.post_send);
	debugfs_create_u64("poll_send", 0400, directory, &spent.poll_send);
	debugfs_create_u64("post_recv", 0400, directory, &spent.post_recv);
	debugfs_create_u64("poll_recv", 0400, directory, &spent.poll_recv);
	debugfs_create_u64("map", 0400, directory, &spent.map);
	debugfs_create_u64("arm", 0400, directory, &spent.arm);

	loop.memory = dma_alloc_coherent(bench_pd->device->dma_device, MR_PAGES * PAGE_SIZE,
					 &loop.dma, GFP_KERNEL);
	if (!loop.memory)
		return -ENOMEM;

	sources[0] = (struct ib_sge) { loop.dma, MESSAGE_BYTES, bench_pd->local_dma_lkey };
	sources[1] = sources[0];
	target = (struct ib_sge) { loop.dma + PAGE_SIZE, PAGE_SIZE, bench_pd->local_dma_lkey };
	return make_loop() ?: data_round(kind_names[REGISTER], 1);
}

void data_stop(void)
{
	struct ib_qp *qps[] = { loop.rc, loop.ud, loop.on_srq };

	for (size_t i = 0; i < ARRAY_SIZE(qps); i++)
		if (qps[i])
			ib_destroy_qp(qps[i]);
	for (size_t i = 0; i < SPREAD_QPS && loop.spread[i]; i++)
		ib_destroy_qp(loop.spread[i]);
	if (loop.fast_mr)
		ib_dereg_mr(loop.fast_mr);
	if (loop.ah)
		rdma_destroy_ah(loop.ah, RDMA_DESTROY_AH_SLEEPABLE);
	if (loop.srq)
		ib_destroy_srq(loop.srq);
	if (loop.recv_cq)
		ib_destroy_cq(loop.recv_cq);
	if (loop.send_cq)
		ib_destroy_cq(loop.send_cq);
	if (loop.memory)
		dma_free_coherent(bench_pd->device->dma_device, MR_PAGES * PAGE_SIZE, loop.memory,
				  loop.dma);
	loop = (struct loop) {};
}
