/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The generator of bad commands. A verb drafts a valid command for the objects
 * that exist, the draft is perhaps mutated in a few places, and it goes to the
 * device file by one of three ways. No work is posted and no doorbell rung.
 */
#ifndef ROBUSTNESS_COMMAND_H
#define ROBUSTNESS_COMMAND_H

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "lib/raw.h"

#define PART_BYTES	512
#define MAX_ATTRS	16
#define ATTR_BYTES	64

#define LEGACY(name)	IB_USER_VERBS_CMD_##name
#define EXTENDED(name)	(IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_##name)

#define one_in(count)	(!random_below(count))
#define ANY_OF(...)	any_of((const uint64_t[]){ __VA_ARGS__ }, \
			       sizeof((const uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t))

static inline uint64_t any_of(const uint64_t *values, size_t count)
{
	return values[random_below(count)];
}

struct part {
	size_t len;
	uint8_t bytes[PART_BYTES];
};

/* write(); the same command inside an ioctl(); an ioctl() with an attribute for each field */
enum way { BY_WRITE, BY_WRAPPER, BY_METHOD, WAYS };

struct command {
	const struct verb *verb;
	enum way way;
	struct part core;
	struct part driver;
	/* The bytes of @driver that the driver must have */
	size_t driver_needs;
	/* The request has a comp_mask, so the driver may take only zeros past @driver_needs. */
	bool is_extensible;
	size_t core_room;
	size_t driver_room;
	/* Holds the core's reply, then the driver's. */
	uint8_t reply[2 * PART_BYTES];
	bool begins_with_address;	/* of its reply */
	bool reply_is_unmapped;
	bool mutates_an_attr;
	/* Of a new object, where a method made it */
	uint32_t handle;
};

struct method {
	struct ib_uverbs_ioctl_hdr *header;
	struct ib_uverbs_attr *attrs;
	uint8_t values[MAX_ATTRS][ATTR_BYTES];
};

struct verb {
	const char *name;
	uint32_t number;
	unsigned int weight;
	/* Returns false if an object that it needs is missing. */
	bool (*draft)(struct command *command);
	/* The rest may be NULL. This one takes in what a command has done. */
	void (*note)(const struct command *command);
	/* Has the last word on a mutated command. */
	void (*review)(struct command *command);
	void (*as_method)(const struct command *command, struct method *method);
	bool (*offered)(void);
	/* For hooks that serve several kinds of object */
	enum kind kind;
};

/* Each ends with an empty entry. */
extern const struct verb basic_verbs[], queue_verbs[], qp_verbs[], transition_verbs[];
extern const struct verb packet_verbs[];
extern const struct verb context_verb;

/* Sizes the core's part and its reply, and returns the part. */
void *core_part(struct command *command, size_t len, size_t reply_len);
void *driver_part(struct command *command, size_t len, size_t reply_len);
void *extensible_driver_part(struct command *command, size_t len);

/* objects.c: what exists in the context, and the memory for it */

struct object {
	bool alive;
	enum kind kind;
	uint32_t handle;
	uint32_t number;
	int type;
	int state;
	int port;
	/* Of a CQ, the CQEs in its ring */
	uint64_t ring_size;
	/* Of a target QP, its XRC domain */
	uint32_t parent;
	/* A target QP's handle from open_qp */
	bool is_opened;
	/* The last multicast group that a QP has joined */
	struct ib_uverbs_attach_mcast group;
};

/* For a QP with an indirection table */
#define QPT_RSS		0x100

void objects_forget(void);
struct object *object_add(enum kind kind, uint32_t handle);
/* These return NULL if there is none. A negative @type stands for any. */
struct object *object_at(enum kind kind, uint32_t handle);
struct object *object_numbered(enum kind kind, uint32_t number);
struct object *any_typed(enum kind kind, int type);
/* Stores the handle of one, if there is one. */
bool choose(enum kind kind, uint32_t *handle);
void object_remove(enum kind kind, uint32_t handle);
/* Of the object that @command has made. A reply has it at @offset. */
uint32_t new_handle(const struct command *command, size_t offset);

#define RING_AREA_BYTES	MIB

/* Puts fresh pages behind the addresses, if a command may have pinned some. */
void memory_renew(void);
uint64_t ring_address(void);
uint64_t record_address(void);
uint64_t read_only_address(void);
uint64_t unmapped_address(void);
int any_port(void);

/* mutate.c */
void mutate(struct command *command);
void mutate_attr(struct method *method);

/* submit.c */
/* Returns 0 or an errno. */
int submit(int fd, struct command *command);
void method_begin(struct method *method, uint16_t object, uint16_t id, uint16_t handle_attr);
void put_handle(struct method *method, uint16_t id, uint32_t handle);
void put_value(struct method *method, uint16_t id, const void *value, size_t len);
void put_u32(struct method *method, uint16_t id, uint32_t value);
void put_u64(struct method *method, uint16_t id, uint64_t value);
void put_room(struct method *method, uint16_t id, size_t len);

#endif
