/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The scripted verbs of the equivalence test. They go straight to the device file,
 * so that no library filters a request or hides a byte of a reply. The script
 * judges nothing: it marks its steps and the replies in the model's trace.
 */
#ifndef EQUIVALENCE_SCRIPT_H
#define EQUIVALENCE_SCRIPT_H

#include <err.h>
#include <infiniband/verbs.h>
#include <netinet/in.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/mlx4-abi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/random.h"

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define PAGE			4096UL
#define HUGE_PAGE		(512 * PAGE)
#define HUGE_BYTES		(2 * HUGE_PAGE)
#define PORTS			2
#define SECOND_GID		5
#define SECOND_GUID		0x0002c90300abcdef
#define NO_FILE			(-1)
#define LINE_BYTES		1024
#define DEVICE			"mlx4_0"
#define SYSFS			"/sys/class/infiniband/" DEVICE
#define KVERBS			"/sys/kernel/debug/rdma_kverbs_test"

/* A step has a context to itself, and ends by closing it, which destroys its objects. */
struct step {
	const char *name;
	void (*run)(int variant);
	int variant;
};

/* Each ends with an empty entry. */
extern const struct step object_steps[], qp_steps[], packet_steps[], ib_rule_steps[], mad_steps[];

/* steps.c */
void run_step(const struct step *step);
void run_kernel_test(const char *name, const char *suffix);

/* script.c */
extern bool ethernet;
/* The device is a PF or a VF, with one GID on InfiniBand and 127 P_Keys. */
extern bool sriov;
/* QPs use the ports from 1 to this one, which have one link layer. */
extern unsigned int last_port;
extern const char *step_name;
extern int exit_status;

void open_control_port(void);
void script_set_up(void);
void mark_trace(const char *format, ...) __attribute__((format(printf, 1, 2)));
FILE *open_file(const char *path, const char *mode);
bool read_line(FILE *file, char *line);
/* The script goes on, so that one run shows all that fails. */
void fail(const char *what, const char *why);
void write_file(const char *path, const char *text);
/* The next random number in a range. The sequence is the same under both drivers. */
uint32_t draw(uint32_t least, uint32_t most);
void draw_bytes(void *bytes, size_t length);

/* smp.c. A GUID of 0 removes the second GID. */
void set_second_guid(uint64_t guid);
void clear_key_violations(void);
/* Gives an InfiniBand port a LID and makes it active, which is enough for loopback. */
void activate_port(int port);
/* A directed-route SMP to the port itself. The answer replaces @data. */
void exchange_smp(int port, uint8_t method, uint16_t attribute, uint8_t *data);
/* Gets PortInfo, in a form that a Set takes as no change. */
void get_port_info(int port, uint8_t *info);

/* addresses.c: the GIDs of Ethernet ports */
#define MOST_GIDS	32

struct gid_table {
	unsigned int count;
	struct {
		unsigned int index;
		struct in6_addr gid;
	} entries[MOST_GIDS];
};

void read_gid_tables(void);
/* Adds and removes addresses, and then reads the tables. */
void change_addresses(void);
const struct gid_table *gids_of(unsigned int port);
/* Fills in one of @port's GIDs as the source, and a neighbour that is reached from it. */
void draw_gids(unsigned int port, uint8_t *source_index, uint8_t *destination);

/* memory.c: the same addresses in every run */
void memory_set_up(void);
void memory_reset(void);
/* Small pages, of which none follows its neighbour in physical memory. */
uint64_t small_pages(size_t bytes);
void map_read_only_pages(uintptr_t base, size_t bytes);
/* HUGE_BYTES in huge pages, likewise. */
uint64_t huge_pages(void);
/* The same pages, with whatever the last user left in them. */
uint64_t uncleared_huge_pages(void);
uint64_t doorbell_record(void);

/* call.c */
struct part {
	void *bytes;
	size_t length;
};

#define PART(object)	{ &(object), sizeof(object) }

struct call {
	const char *name;
	uint32_t command;
	struct part request, driver_request;
	struct part reply;
	size_t driver_reply_length;
	void *driver_reply;	/* may be NULL */
	/* The outcome may depend on the card; any other failure is the script's. */
	bool may_fail;
	/* The comparison learns a QPN from the reply, so even a quiet set-up marks it. */
	bool names_qp;
};

#define COMMAND(verb)		.name = #verb, .command = IB_USER_VERBS_CMD_##verb
#define EXTENDED(verb) \
	.name = "EX_" #verb, \
	.command = IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_##verb
#define CALL(...)		call(&(struct call){ __VA_ARGS__ })

/* Leaves calls that must succeed out of the trace, which makes a long script quicker. */
extern bool quiet_set_up;
/* Lets any call fail. */
extern bool tolerant;

void context_open(void);
void context_open_by(int (*write_call)(const struct call *call));
void await_port_event(unsigned int port, enum ibv_event_type type);
void context_close(void);
/* Returns the errno. */
int call(const struct call *call);

/* objects.c: each returns a handle */
#define NO_XRCD		UINT32_MAX

uint32_t pd_new(void);
uint32_t xrcd_new(void);
uint32_t cq_new(uint32_t entries, uint32_t vector);
uint32_t srq_new(uint32_t pd, uint32_t xrcd, uint32_t cq);
uint32_t mr_new(uint32_t pd, uint64_t start, uint64_t length, uint64_t iova, int access);

#endif
