// SPDX-License-Identifier: GPL-2.0
#include <assert.h>
#include <poll.h>

#include <infiniband/umad.h>

#include "manager.h"

#define SECOND_MS		1000
#define WAIT_MS			(WAIT_SECONDS * SECOND_MS)
#define CLASS_VERSION		1
#define PERMISSIVE_LID		0xffff
#define HOPS			2
#define METHOD_MASK_BYTES	16
#define PKEYS_PER_BLOCK		(UMAD_LEN_SMP_DATA / sizeof(__be16))
#define GUIDS_PER_BLOCK		(UMAD_LEN_SMP_DATA / sizeof(__be64))
#define NOTICE_ISSUER_OFFSET	6

static_assert(sizeof(struct port_info) == UMAD_LEN_SMP_DATA, "PortInfo fills an SMP");

static struct agent agent_new(int port, int class, long *methods)
{
	struct agent agent = { .fd = umad_open_port(dev.device->name, port) };

	CHECK(agent.fd >= 0);
	agent.id = umad_register(agent.fd, class, CLASS_VERSION, 0, methods);
	CHECK(agent.id >= 0);
	return agent;
}

/* Call it with a port open: the size of the header depends on that. */
static void *envelope_new(void)
{
	return zalloc(umad_size() + sizeof(struct umad_smp));
}

/* The lab cables the first host's ports to the switch ports with the same numbers. */
static void exchange(int port, uint8_t method, uint16_t attribute, uint32_t modifier, void *data)
{
	struct agent agent = agent_new(other_port(port), UMAD_CLASS_SUBN_DIRECTED_ROUTE, NULL);
	void *envelope = envelope_new();
	struct umad_smp *smp = umad_get_mad(envelope);
	int length = sizeof(*smp);

	*smp = (struct umad_smp){
		.base_version = UMAD_BASE_VERSION,
		.mgmt_class = UMAD_CLASS_SUBN_DIRECTED_ROUTE,
		.class_version = CLASS_VERSION,
		.method = method,
		.hop_cnt = HOPS,
		.tid = random_word(),
		.attr_id = htobe16(attribute),
		.attr_mod = htobe32(modifier),
		.dr_slid = htobe16(PERMISSIVE_LID),
		.dr_dlid = htobe16(PERMISSIVE_LID),
		.initial_path = { 0, other_port(port), port },
	};
	memcpy(smp->data, data, sizeof(smp->data));
	umad_set_addr(envelope, PERMISSIVE_LID, 0, 0, 0);

	CHECK_EQ(umad_send(agent.fd, agent.id, envelope, length, WAIT_MS, 0), 0);
	CHECK_EQ(umad_recv(agent.fd, envelope, &length, -1), agent.id);
	CHECK_EQ(umad_status(envelope), 0);
	CHECK_EQ(be16toh(smp->status), UMAD_SMP_DIRECTION);
	memcpy(data, smp->data, sizeof(smp->data));
	free(envelope);
	umad_close_port(agent.fd);
}

struct port_info port_info_get(int port)
{
	struct port_info info = {};

	exchange(port, UMAD_METHOD_GET, UMAD_SM_ATTR_PORT_INFO, port, &info);
	return info;
}

void port_info_set(int port, struct port_info info)
{
	/* Zero means no change. */
	info.speeds_and_state = 0;
	info.physical_state = 0;
	exchange(port, UMAD_METHOD_SET, UMAD_SM_ATTR_PORT_INFO, port, &info);
}

void pkey_table_set(int port, int index, uint16_t pkey)
{
	__be16 block[PKEYS_PER_BLOCK] = {};

	exchange(port, UMAD_METHOD_GET, UMAD_SM_ATTR_PKEY_TABLE, index / PKEYS_PER_BLOCK, block);
	block[index % PKEYS_PER_BLOCK] = htobe16(pkey);
	exchange(port, UMAD_METHOD_SET, UMAD_SM_ATTR_PKEY_TABLE, index / PKEYS_PER_BLOCK, block);
}

void guid_table_set(int port, int index, uint64_t guid)
{
	__be64 block[GUIDS_PER_BLOCK] = {};

	exchange(port, UMAD_METHOD_GET, UMAD_SM_ATTR_GUID_INFO, index / GUIDS_PER_BLOCK, block);
	block[index % GUIDS_PER_BLOCK] = htobe64(guid);
	exchange(port, UMAD_METHOD_SET, UMAD_SM_ATTR_GUID_INFO, index / GUIDS_PER_BLOCK, block);
}

struct agent agent_for_traps(int port)
{
	long methods[METHOD_MASK_BYTES / sizeof(long)] = { 1L << UMAD_METHOD_TRAP };

	return agent_new(port, UMAD_CLASS_SUBN_LID_ROUTED, methods);
}

uint16_t next_trap(struct agent agent)
{
	void *envelope = envelope_new();
	struct umad_smp *smp = umad_get_mad(envelope);
	int length = sizeof(*smp);
	__be16 issuer = 0;

	if (umad_recv(agent.fd, envelope, &length, SECOND_MS) >= 0)
		memcpy(&issuer, smp->data + NOTICE_ISSUER_OFFSET, sizeof(issuer));
	free(envelope);
	return be16toh(issuer);
}

uint32_t await_port_event(int port, enum ibv_event_type type)
{
	struct pollfd watch = { .fd = dev.context->async_fd, .events = POLLIN };
	struct ibv_async_event event;
	uint32_t seen = 0;

	while (!(seen & EVENT(type))) {
		if (poll(&watch, 1, WAIT_MS) != 1)
			fail("no event '%s' on port %d", ibv_event_type_str(type), port);
		CHECK_EQ(ibv_get_async_event(dev.context, &event), 0);
		ibv_ack_async_event(&event);
		CHECK_EQ(event.element.port_num, port);
		seen |= EVENT(event.event_type);
	}
	return seen;
}

struct ibv_port_attr port_now(int port)
{
	struct ibv_port_attr attr;

	CHECK_EQ(ibv_query_port(dev.context, port, &attr), 0);
	return attr;
}
