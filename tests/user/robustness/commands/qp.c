// SPDX-License-Identifier: GPL-2.0
/* The making and end of QPs, and their multicast groups. */
#include <rdma/ib_user_ioctl_verbs.h>

#include "command.h"

#define MAX_DEPTH	40
#define MAX_SGES	4
#define LOG_CHUNK	6
#define HASH_IPV4	(MLX4_IB_RX_HASH_SRC_IPV4 | MLX4_IB_RX_HASH_DST_IPV4)
#define HASH_UDP	(MLX4_IB_RX_HASH_SRC_PORT_UDP | MLX4_IB_RX_HASH_DST_PORT_UDP)
/* Few, so that QPs meet in them. A subnet manager gives these LIDs out last. */
#define GROUPS		3
#define LAST_GROUP_LID	0xfffe
/* What the legacy command and the extended one have alike */
#define COMMON_BYTES	offsetof(struct ib_uverbs_ex_create_qp, comp_mask)

static bool has_table(const struct ib_uverbs_ex_create_qp *core)
{
	return core->comp_mask & IB_UVERBS_CREATE_QP_MASK_IND_TABLE;
}

static bool draft_queues(struct command *command, struct ib_uverbs_ex_create_qp *core)
{
	struct mlx4_ib_create_qp *driver = driver_part(command, sizeof(*driver), 0);
	const struct object *srq = any_typed(SRQ, IBV_SRQT_BASIC);

	core->qp_type = ANY_OF(IBV_QPT_RC, IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD, IBV_QPT_UD,
			       IBV_QPT_XRC_SEND, IBV_QPT_XRC_RECV,
			       on_ethernet() ? IBV_QPT_RAW_PACKET : IBV_QPT_RC);
	if (core->qp_type == IBV_QPT_XRC_RECV)
		return choose(XRCD, &core->pd_handle);

	core->max_send_wr = random_below(MAX_DEPTH);
	core->max_send_sge = random_below(MAX_SGES);
	core->sq_sig_all = one_in(2);
	if (srq && one_in(4) && core->qp_type != IBV_QPT_XRC_SEND) {
		core->is_srq = true;
		core->srq_handle = srq->handle;
	} else if (core->qp_type != IBV_QPT_XRC_SEND) {
		core->max_recv_wr = 1 + random_below(MAX_DEPTH);
		core->max_recv_sge = 1 + random_below(MAX_SGES);
	}
	driver->buf_addr = ring_address();
	driver->db_addr = record_address();
	driver->log_sq_bb_count = ANY_OF(0, 6, 7);
	driver->log_sq_stride = LOG_CHUNK + random_below(3);
	return choose(PD, &core->pd_handle) && choose(CQ, &core->send_cq_handle) &&
	       choose(CQ, &core->recv_cq_handle);
}

static bool draft_rss(struct command *command, struct ib_uverbs_ex_create_qp *core)
{
	struct mlx4_ib_create_qp_rss *driver = driver_part(command, sizeof(*driver), 0);

	core->qp_type = IBV_QPT_RAW_PACKET;
	core->comp_mask = IB_UVERBS_CREATE_QP_MASK_IND_TABLE;
	driver->rx_hash_function = MLX4_IB_RX_HASH_FUNC_TOEPLITZ;
	driver->rx_hash_fields_mask = ANY_OF(HASH_IPV4, HASH_IPV4 | HASH_UDP);
	return choose(PD, &core->pd_handle);
}

static bool draft_create_qp(struct command *command)
{
	struct ib_uverbs_ex_create_qp extended = { };
	struct ib_uverbs_create_qp *core;
	bool possible = draft_queues(command, &extended);

	core = core_part(command, sizeof(*core), sizeof(struct ib_uverbs_create_qp_resp));
	memcpy((uint8_t *)core + sizeof(core->response), &extended, COMMON_BYTES);
	return possible;
}

static bool draft_create_qp_ex(struct command *command)
{
	struct ib_uverbs_ex_create_qp *core;

	core = core_part(command, sizeof(*core), sizeof(struct ib_uverbs_ex_create_qp_resp));
	if (one_in(3) && choose(TABLE, &core->rwq_ind_tbl_handle))
		return draft_rss(command, core);
	if (one_in(3))
		core->create_flags = IBV_QP_CREATE_BLOCK_SELF_MCAST_LB;
	return draft_queues(command, core);
}

/* Either command, in the extended form. */
static struct ib_uverbs_ex_create_qp request_of(const struct command *command)
{
	struct ib_uverbs_ex_create_qp core = { };

	if (command->begins_with_address)
		memcpy(&core, command->core.bytes + sizeof(uint64_t), COMMON_BYTES);
	else
		memcpy(&core, command->core.bytes, sizeof(core));
	return core;
}

/* The core makes a target QP without the driver's part. */
static void review_create_qp(struct command *command)
{
	struct ib_uverbs_ex_create_qp core = request_of(command);

	command->is_extensible = has_table(&core);
	if (core.qp_type == IBV_QPT_XRC_RECV)
		command->driver_needs = 0;
	else if (has_table(&core))
		command->driver_needs = sizeof(struct mlx4_ib_create_qp_rss);
	else
		command->driver_needs = offsetof(struct mlx4_ib_create_qp, reserved);
}

static void put_neighbours(const struct ib_uverbs_ex_create_qp *core, struct method *method)
{
	if (core->is_srq)
		put_handle(method, UVERBS_ATTR_CREATE_QP_SRQ_HANDLE, core->srq_handle);
	if (core->qp_type == IBV_QPT_XRC_RECV) {
		put_handle(method, UVERBS_ATTR_CREATE_QP_XRCD_HANDLE, core->pd_handle);
		return;
	}
	put_handle(method, UVERBS_ATTR_CREATE_QP_PD_HANDLE, core->pd_handle);
	if (has_table(core)) {
		put_handle(method, UVERBS_ATTR_CREATE_QP_IND_TABLE_HANDLE,
			   core->rwq_ind_tbl_handle);
		return;
	}
	put_handle(method, UVERBS_ATTR_CREATE_QP_SEND_CQ_HANDLE, core->send_cq_handle);
	put_handle(method, UVERBS_ATTR_CREATE_QP_RECV_CQ_HANDLE, core->recv_cq_handle);
}

static void qp_method(const struct command *command, struct method *method)
{
	const struct ib_uverbs_ex_create_qp core = request_of(command);
	const struct ib_uverbs_qp_cap cap = {
		core.max_send_wr, core.max_recv_wr, core.max_send_sge, core.max_recv_sge,
		core.max_inline_data,
	};

	method_begin(method, UVERBS_OBJECT_QP, UVERBS_METHOD_QP_CREATE,
		     UVERBS_ATTR_CREATE_QP_HANDLE);
	put_neighbours(&core, method);
	put_u64(method, UVERBS_ATTR_CREATE_QP_USER_HANDLE, core.user_handle);
	put_u64(method, UVERBS_ATTR_CREATE_QP_TYPE, core.qp_type);
	put_value(method, UVERBS_ATTR_CREATE_QP_CAP, &cap, sizeof(cap));
	put_u32(method, UVERBS_ATTR_CREATE_QP_FLAGS, core.create_flags);
	put_room(method, UVERBS_ATTR_CREATE_QP_RESP_CAP, sizeof(cap));
	put_room(method, UVERBS_ATTR_CREATE_QP_RESP_QP_NUM, sizeof(uint32_t));
}

static void note_new_qp(const struct command *command)
{
	const struct ib_uverbs_create_qp_resp *reply = (const void *)command->reply;
	struct ib_uverbs_ex_create_qp core = request_of(command);
	struct object *qp = object_add(QP, new_handle(command, 0));

	qp->type = has_table(&core) ? QPT_RSS : core.qp_type;
	qp->number = command->way == BY_METHOD ? 0 : reply->qpn;
	qp->parent = core.pd_handle;
	qp->port = dev.port;
}

static bool draft_open_qp(struct command *command)
{
	const struct object *target = any_typed(QP, IBV_QPT_XRC_RECV);
	struct ib_uverbs_open_qp *core;

	if (!target)
		return false;
	core = core_part(command, sizeof(*core), sizeof(struct ib_uverbs_create_qp_resp));
	core->pd_handle = target->parent;
	core->qpn = target->number;
	core->qp_type = IBV_QPT_XRC_RECV;
	return true;
}

/* The two handles do not learn of each other's transitions, which makes for more bad ones. */
static void note_open_qp(const struct command *command)
{
	const struct ib_uverbs_open_qp *core = (const void *)command->core.bytes;
	struct object *qp = object_add(QP, new_handle(command, 0));

	qp->type = IBV_QPT_XRC_RECV;
	qp->is_opened = true;
	qp->number = core->qpn;
	qp->parent = core->pd_handle;
	qp->port = dev.port;
}

static bool draft_destroy_qp(struct command *command)
{
	struct ib_uverbs_destroy_qp *core;

	core = core_part(command, sizeof(*core), sizeof(struct ib_uverbs_destroy_qp_resp));
	return choose(QP, &core->qp_handle);
}

static void note_destroy_qp(const struct command *command)
{
	const struct ib_uverbs_destroy_qp *core = (const void *)command->core.bytes;

	object_remove(QP, core->qp_handle);
}

static bool draft_attach(struct command *command)
{
	struct ib_uverbs_attach_mcast *core = core_part(command, sizeof(*core), 0);
	const union ibv_gid group = { .raw = { 0xff, 0x12, [15] = 1 + random_below(GROUPS) } };
	const struct object *qp = any_typed(QP, IBV_QPT_UD);

	if (!qp)
		return false;
	core->qp_handle = qp->handle;
	core->mlid = LAST_GROUP_LID - random_below(GROUPS);
	memcpy(core->gid, &group, sizeof(group));
	return true;
}

/* ib_uverbs never initializes the mcast_lock of an opened QP, and lockdep would stop there. */
static void review_attach(struct command *command)
{
	struct ib_uverbs_attach_mcast *core = (void *)command->core.bytes;
	const struct object *qp = object_at(QP, core->qp_handle);

	if (qp && qp->is_opened)
		core->qp_handle = UINT32_MAX;
}

static void note_attach(const struct command *command)
{
	const struct ib_uverbs_attach_mcast *core = (const void *)command->core.bytes;
	struct object *qp = object_at(QP, core->qp_handle);

	if (qp)
		qp->group = *core;
}

static bool draft_detach(struct command *command)
{
	struct ib_uverbs_attach_mcast *core = core_part(command, sizeof(*core), 0);
	const struct object *qp = any_typed(QP, IBV_QPT_UD);

	if (!qp)
		return false;
	*core = qp->group;
	return core->mlid;
}

const struct verb qp_verbs[] = {
	{ "create_qp", LEGACY(CREATE_QP), 4, .draft = draft_create_qp, .note = note_new_qp,
	  .review = review_create_qp },
	{ "create_qp_ex", EXTENDED(CREATE_QP), 7, .draft = draft_create_qp_ex, .note = note_new_qp,
	  .review = review_create_qp, .as_method = qp_method },
	{ "open_qp", LEGACY(OPEN_QP), 2, .draft = draft_open_qp, .note = note_open_qp },
	{ "destroy_qp", LEGACY(DESTROY_QP), 2, .draft = draft_destroy_qp, .note = note_destroy_qp },
	{ "attach_mcast", LEGACY(ATTACH_MCAST), 5, .draft = draft_attach, .note = note_attach,
	  .review = review_attach },
	{ "detach_mcast", LEGACY(DETACH_MCAST), 3, .draft = draft_detach, .review = review_attach },
	{ }
};
