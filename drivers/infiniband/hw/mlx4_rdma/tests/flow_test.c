// SPDX-License-Identifier: GPL-2.0
/* A flow rule's entries, with a stand-in for mlx4_core that fails on demand. */
#define mlx4_flow_attach	fake_flow_attach
#define mlx4_flow_detach	fake_flow_detach
#define mlx4_tunnel_steer_add	fake_tunnel_steer_add
#include "verbs/flow.c"
#include "fixture.h"

#define QPN		0x123456
#define TUNNEL		100

struct card {
	struct mlx4_dev core;
	struct mlx4r_dev dev;
	struct mlx4r_qp qp;
	struct { int mode, port; } entries[4];
	/* A bit for each entry that is attached */
	unsigned long live;
	int commands;
	int failing_command;
};

static int attach(struct mlx4_dev *core, int mode, int port, u32 qpn, u64 *name)
{
	struct card *card = container_of(core, struct card, core);
	unsigned long index = ffz(card->live);

	if (++card->commands == card->failing_command)
		return -ENOMEM;
	if (qpn != QPN || index >= ARRAY_SIZE(card->entries))
		return -EINVAL;

	card->entries[index].mode = mode;
	card->entries[index].port = port;
	__set_bit(index, &card->live);
	*name = index;
	return 0;
}

int fake_flow_attach(struct mlx4_dev *core, struct mlx4_net_trans_rule *rule, u64 *name)
{
	return attach(core, rule->promisc_mode, rule->port, rule->qpn, name);
}

int fake_tunnel_steer_add(struct mlx4_dev *core, const unsigned char *mac, int port, int qpn,
			  u16 priority, u64 *name)
{
	return attach(core, TUNNEL, port, qpn, name);
}

int fake_flow_detach(struct mlx4_dev *core, u64 name)
{
	struct card *card = container_of(core, struct card, core);

	if (++card->commands == card->failing_command)
		return -EIO;
	return __test_and_clear_bit(name, &card->live) ? 0 : -ENOENT;
}

static struct card *card_new(struct kunit *test, unsigned long flags)
{
	struct card *card = kunit_kzalloc(test, sizeof(*card), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, card);
	card->core.flags = flags;
	card->core.caps.num_ports = 1;
	card->core.caps.steering_mode = MLX4_STEERING_MODE_DEVICE_MANAGED;
	card->core.caps.flags2 = MLX4_DEV_CAP_FLAG2_FS_EN;
	card->core.caps.port_mask[1] = MLX4_PORT_TYPE_ETH;
	card->core.caps.tunnel_offload_mode = MLX4_TUNNEL_OFFLOAD_MODE_VXLAN;
	card->dev.core = &card->core;
	card->qp.ibqp.device = &card->dev.ibdev;
	card->qp.core.qpn = QPN;
	return card;
}

static struct ib_flow *create(struct kunit *test, struct card *card, enum ib_flow_attr_type type)
{
	struct ib_flow_attr *attr = poisoned(test, struct_size(attr, flows, 1));
	struct ib_flow *flow;

	*attr = (struct ib_flow_attr) { .type = type, .port = 1, .num_of_specs = 1 };
	attr->flows[0].eth = (struct ib_flow_spec_eth) { .type = IB_FLOW_SPEC_ETH };
	flow = mlx4r_flow_ops.create_flow(&card->qp.ibqp, attr, NULL);
	if (!IS_ERR(flow))
		flow->device = &card->dev.ibdev;
	return flow;
}

static void expect_entries(struct kunit *test, enum ib_flow_attr_type type, bool bonded, int first,
			   int second)
{
	struct card *card = card_new(test, bonded ? MLX4_FLAG_BONDED : 0);
	struct ib_flow *flow = create(test, card, type);
	int i, ports = bonded ? 2 : 1;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, flow);
	KUNIT_EXPECT_EQ(test, card->live, bonded ? 0xf : 0x3);
	for (i = 0; i < 2 * ports; i++) {
		KUNIT_EXPECT_EQ(test, card->entries[i].mode, i < ports ? first : second);
		KUNIT_EXPECT_EQ(test, card->entries[i].port, 1 + i % ports);
	}
	KUNIT_EXPECT_EQ(test, mlx4r_flow_ops.destroy_flow(flow), 0);
	KUNIT_EXPECT_EQ(test, card->live, 0);
}

static void a_bond_gets_each_entry_on_both_ports(struct kunit *test)
{
	int bonded;

	for (bonded = 0; bonded < 2; bonded++) {
		expect_entries(test, IB_FLOW_ATTR_NORMAL, bonded, MLX4_FS_REGULAR, TUNNEL);
		expect_entries(test, IB_FLOW_ATTR_SNIFFER, bonded, MLX4_FS_MIRROR_RX_PORT,
			       MLX4_FS_MIRROR_SX_PORT);
	}
}

static void a_failure_at_any_entry_or_port_undoes_the_others(struct kunit *test)
{
	int i;

	for (i = 0; i < 8; i++) {
		enum ib_flow_attr_type type = i < 4 ? IB_FLOW_ATTR_NORMAL : IB_FLOW_ATTR_SNIFFER;
		struct card *card = card_new(test, MLX4_FLAG_BONDED);

		card->failing_command = 1 + i % 4;
		KUNIT_EXPECT_EQ(test, PTR_ERR(create(test, card, type)), -ENOMEM);
		KUNIT_EXPECT_EQ(test, card->live, 0);
		KUNIT_EXPECT_EQ(test, card->commands, 2 * card->failing_command - 1);
	}
}

static void a_failed_destruction_can_be_repeated(struct kunit *test)
{
	struct card *card = card_new(test, MLX4_FLAG_BONDED);
	struct ib_flow *flow = create(test, card, IB_FLOW_ATTR_SNIFFER);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, flow);
	card->failing_command = card->commands + 2;
	KUNIT_ASSERT_EQ(test, mlx4r_flow_ops.destroy_flow(flow), -EIO);
	KUNIT_EXPECT_EQ(test, mlx4r_flow_ops.destroy_flow(flow), 0);
	KUNIT_EXPECT_EQ(test, card->live, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_bond_gets_each_entry_on_both_ports),
	KUNIT_CASE(a_failure_at_any_entry_or_port_undoes_the_others),
	KUNIT_CASE(a_failed_destruction_can_be_repeated),
	{}
};

static struct kunit_suite suite = { .name = "mlx4_rdma_flow", .test_cases = cases };
kunit_test_suite(suite);
