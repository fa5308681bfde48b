// SPDX-License-Identifier: GPL-2.0
/* Addresses. A QP's path is tested with its context. */
#include "hw/av.c"
#include "fixture.h"

static const struct mlx4_av *vector_of(struct kunit *test, const struct rdma_ah_attr *address)
{
	struct mlx4_av *av = poisoned(test, sizeof(*av));

	mlx4r_av_encode(&cx3, address, 0x7abc, av);
	return av;
}

static void a_global_vector_has_each_field_in_its_place(struct kunit *test)
{
	EXPECT_WORDS(test, vector_of(test, &far_address), 32,
		     0x02007abc, 0x00831234, 0x00090840, 0x5abcdef1,
		     0xfe800000, 0, 0x01020304, 0x05060708);
}

static void a_local_vector_ignores_the_global_route(struct kunit *test)
{
	struct rdma_ah_attr address = far_address;

	address.ah_flags = 0;
	address.grh.flow_label = U32_MAX;
	EXPECT_WORDS(test, vector_of(test, &address), 32,
		     0x02007abc, 0x00031234, 0x00000800, 0x50000000);
}

static void a_vector_reads_back(struct kunit *test)
{
	struct rdma_ah_attr *address = poisoned(test, sizeof(*address));

	mlx4r_av_decode(vector_of(test, &far_address), address);
	KUNIT_EXPECT_MEMEQ(test, address, &far_address, sizeof(*address));
}

static void a_missing_rate_becomes_the_next_lower_code(struct kunit *test)
{
	static const struct { u8 rate, code; } rows[] = {
		{ 0, 0 }, { 2, 7 }, { 6, 11 }, { 7, 11 }, { 24, 11 }, { 250, 11 }, { 251, 0 },
	};
	struct rdma_ah_attr address = far_address;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		address.static_rate = rows[i].rate;
		KUNIT_EXPECT_EQ(test, vector_of(test, &address)->stat_rate, rows[i].code);
	}
}

static void a_value_wider_than_its_field_keeps_its_low_bits(struct kunit *test)
{
	struct rdma_ah_attr address = far_address;

	address.sl |= 0xf0;
	address.grh.flow_label |= 0xfff00000;
	KUNIT_EXPECT_MEMEQ(test, vector_of(test, &address), vector_of(test, &far_address),
			   sizeof(struct mlx4_av));

	/* The bit above the path bits would ask for a GRH. */
	address.ah_flags = 0;
	address.ib.src_path_bits |= 0x80;
	KUNIT_EXPECT_EQ(test, vector_of(test, &address)->g_slid, 3);
}

static void a_wide_flow_label_on_roce_stays_out_of_the_traffic_class(struct kunit *test)
{
	const struct rdma_ah_attr address = {
		.type = RDMA_AH_ATTR_TYPE_ROCE,
		.ah_flags = IB_AH_GRH,
		.port_num = 1,
		.grh = { .flow_label = 0xfff12345, .traffic_class = 0x60 },
	};
	struct mlx4_qp_path path = {};

	KUNIT_EXPECT_EQ(test, be32_to_cpu(vector_of(test, &address)->sl_tclass_flowlabel),
			0x06012345);
	mlx4r_path_encode(&cx3, &address, 1, &path);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(path.tclass_flowlabel), 0x06012345);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_global_vector_has_each_field_in_its_place),
	KUNIT_CASE(a_local_vector_ignores_the_global_route),
	KUNIT_CASE(a_vector_reads_back),
	KUNIT_CASE(a_missing_rate_becomes_the_next_lower_code),
	KUNIT_CASE(a_value_wider_than_its_field_keeps_its_low_bits),
	KUNIT_CASE(a_wide_flow_label_on_roce_stays_out_of_the_traffic_class),
	{}
};

static struct kunit_suite suite = { .name = "mlx4_rdma_av", .test_cases = cases };
kunit_test_suite(suite);
