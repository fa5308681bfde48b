// SPDX-License-Identifier: GPL-2.0
/* The kernel's verbs, through the leak tracker module; a port's settings; and probe. */
#include <fcntl.h>
#include <stdlib.h>

#include "sweep.h"

#define KERNEL_VERBS	"/sys/kernel/debug/rdma_ledger/do"
#define DRIVER_FILES	"/sys/bus/auxiliary/drivers/mlx4_core.rdma/"
#define CARD		"mlx4_core.ib.0"

static const char *verb_name;
static int file;

static int open_for_writing(const char *path)
{
	int fd = open(path, O_WRONLY);

	if (fd < 0)
		fail("cannot open %s: %s", path, strerror(errno));
	return fd;
}

static int tell(int fd, const char *word)
{
	return pwrite(fd, word, strlen(word), 0) < 0 ? errno : 0;
}

static int do_kernel_verb(void)
{
	return tell(file, verb_name);
}

static void undo_kernel_verb(void)
{
	CHECK_EQ(tell(file, "undo"), 0);
}

static void sweep_kernel_verb(enum fault fault, const char *name)
{
	verb_name = name;
	file = open_for_writing(KERNEL_VERBS);
	sweep(fault, TRIAL(.attempt = do_kernel_verb, .undo = undo_kernel_verb));
}

SWEEP(in_the_kernels_get_dma_mr, ANY_LINK)
{
	sweep_kernel_verb(fault, "dma_mr");
}

SWEEP(in_the_kernels_alloc_mr, ANY_LINK)
{
	sweep_kernel_verb(fault, "fast_mr");
}

SWEEP(in_the_kernels_create_cq, ANY_LINK)
{
	sweep_kernel_verb(fault, "cq");
}

SWEEP(in_the_kernels_resize_cq, ANY_LINK)
{
	sweep_kernel_verb(fault, "resize_cq");
}

SWEEP(in_the_kernels_create_srq, ANY_LINK)
{
	sweep_kernel_verb(fault, "srq");
}

SWEEP(in_the_kernels_create_qp, ANY_LINK)
{
	leave_mapped_qp_numbers(fault);
	sweep_kernel_verb(fault, "qp");
}

static bool claims_to_manage(void)
{
	struct ibv_port_attr attr;

	CHECK_EQ(ibv_query_port(dev.context, 1, &attr), 0);
	return attr.port_cap_flags & IBV_PORT_SM;
}

/* Holding this file open sets the port's IsSM bit. */
static int claim_port(void)
{
	file = open("/dev/infiniband/issm0", O_RDWR | O_NONBLOCK);
	return file < 0 ? errno : 0;
}

static void port_is_unclaimed(void)
{
	CHECK(!claims_to_manage());
}

static void release_port(void)
{
	CHECK(claims_to_manage());
	close(file);
	port_is_unclaimed();
}

SWEEP(in_modify_port, INFINIBAND)
{
	sweep(fault, TRIAL(.attempt = claim_port, .undo = release_port,
			   .prove_unchanged = port_is_unclaimed));
}

static int bind_driver(void)
{
	return tell(file, CARD);
}

static void unbind_driver(void)
{
	int fd = open_for_writing(DRIVER_FILES "unbind");

	CHECK_EQ(tell(fd, CARD), 0);
	close(fd);
}

static void device_is_absent(void)
{
	CHECK(access(dev.device->ibdev_path, F_OK));
}

static void device_answers(void)
{
	char state[KIB];

	read_line(dev.device->ibdev_path, "ports/2/state", state, sizeof(state));
}

/*
 * The RDMA core goes on without a GID, or without a client such as the connection manager,
 * whose SET_PORT has failed. The driver goes on without a link or a port's counters.
 * The ports are not active after this.
 */
static void sweep_probe(enum fault fault)
{
	tolerate_events();
	/* If any program has forked, revoking a mapping would make lockdep report ib_uverbs. */
	session_close();
	unbind_driver();
	file = open_for_writing(DRIVER_FILES "bind");
	sweep(fault, TRIAL(.attempt = bind_driver, .undo = unbind_driver, .prove = device_answers,
			   .prove_unchanged = device_is_absent, .own = " QUERY_IF_STAT ",
			   .absorbed = " INIT_PORT QUERY_HCA QUERY_IF_STAT QUERY_QP SET_PORT "));
	CHECK_EQ(bind_driver(), 0);
	session_open();
}

TEST(probe_with_a_failed_command)
{
	/* While it is up, mlx4_en reads counters by the clock, and would take probe's failure. */
	if (on_ethernet())
		CHECK(!system("ip link set port1 down && ip link set port2 down"));
	sweep_probe(COMMAND);
}

TEST(probe_with_a_failed_allocation)
{
	sweep_probe(ALLOCATION);
}
