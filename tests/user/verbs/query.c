// SPDX-License-Identifier: GPL-2.0
/* What the device and its ports say about themselves. */
#include <stdio.h>

#include "lib/fixture.h"

#define MELLANOX_OUI		0x02c9
#define FIRST_MULTICAST_LID	0xc000
#define PHYS_STATE_LINK_UP	5
#define PKEY_BASE		0x7fff

static uint64_t sysfs_guid(const char *name)
{
	char line[64], digits[64];
	size_t count = 0;

	read_line(dev.device->ibdev_path, name, line, sizeof(line));
	for (const char *c = line; *c; c++)
		if (*c != ':')
			digits[count++] = *c;
	digits[count] = '\0';
	return strtoull(digits, NULL, 16);
}

static void parse_version(const char *text, unsigned int part[3])
{
	int used = 0;

	if (sscanf(text, "%u.%u.%u%n", &part[0], &part[1], &part[2], &used) != 3 || text[used])
		fail("firmware version '%s' is not x.y.z", text);
}

TEST(query_device_names_the_card_as_sysfs_does)
{
	char line[64];

	CHECK_EQ(dev.attr.vendor_id, MELLANOX_OUI);
	CHECK(dev.attr.node_guid);
	CHECK_EQ(be64toh(dev.attr.node_guid), sysfs_guid("node_guid"));
	CHECK_EQ(be64toh(dev.attr.sys_image_guid), sysfs_guid("sys_image_guid"));
	read_line(dev.device->ibdev_path, "device/device", line, sizeof(line));
	CHECK_EQ(dev.attr.vendor_part_id, strtoul(line, NULL, 16));
	read_line(dev.device->ibdev_path, "hca_type", line, sizeof(line));
	CHECK(!strncmp(line, "MT", 2));
	CHECK_EQ(dev.attr.vendor_part_id, strtoul(line + 2, NULL, 10));
	read_line(dev.device->ibdev_path, "hw_rev", line, sizeof(line));
	CHECK_EQ(dev.attr.hw_ver, strtoul(line, NULL, 16));
}

TEST(query_firmware_version_is_x_y_z)
{
	unsigned int verbs[3], sysfs[3];
	char line[64];

	read_line(dev.device->ibdev_path, "fw_ver", line, sizeof(line));
	parse_version(line, sysfs);
	parse_version(dev.attr.fw_ver, verbs);
	/* Every ConnectX firmware for these cards is 2.y.z. */
	CHECK_EQ(verbs[0], 2);
	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++)
		CHECK_EQ(verbs[i], sysfs[i]);
}

TEST(query_device_limits_agree_with_each_other)
{
	const struct ibv_device_attr *attr = &dev.attr;

	CHECK(attr->max_qp > 0 && attr->max_cq > 0 && attr->max_srq > 0);
	CHECK(attr->max_mr > 0 && attr->max_pd > 0 && attr->max_ah > 0);
	CHECK(attr->max_sge_rd > 0 && attr->max_sge_rd <= attr->max_sge);
	CHECK(attr->max_cqe >= attr->max_qp_wr);
	CHECK(attr->page_size_cap & dev.page_size);
	CHECK_EQ(attr->max_res_rd_atom, attr->max_qp * attr->max_qp_rd_atom);
	CHECK_EQ(attr->max_total_mcast_qp_attach, attr->max_mcast_grp * attr->max_mcast_qp_attach);
	CHECK_EQ(port_attr(dev.port)->pkey_tbl_len, on_ethernet() ? 1 : attr->max_pkeys);
	CHECK(attr->device_cap_flags & IBV_DEVICE_RC_RNR_NAK_GEN);
}

TEST(query_device_extended_repeats_the_basic_answer)
{
	struct ibv_device_attr_ex extended;

	CHECK_EQ(ibv_query_device_ex(dev.context, NULL, &extended), 0);
	CHECK(!strcmp(extended.orig_attr.fw_ver, dev.attr.fw_ver));
	CHECK_EQ(extended.orig_attr.node_guid, dev.attr.node_guid);
	CHECK_EQ(extended.orig_attr.max_qp_wr, dev.attr.max_qp_wr);
	CHECK_EQ(extended.orig_attr.max_cqe, dev.attr.max_cqe);
	CHECK_EQ((uint32_t)extended.device_cap_flags_ex, dev.attr.device_cap_flags);
	CHECK_EQ(extended.odp_caps.general_caps, 0);
	CHECK_EQ(extended.cq_mod_caps.max_cq_count, UINT16_MAX);
	CHECK_EQ(extended.cq_mod_caps.max_cq_period, UINT16_MAX);
}

TEST(query_port_describes_an_active_link)
{
	const struct ibv_port_attr *port = port_attr(dev.port);

	CHECK_EQ(port->phys_state, PHYS_STATE_LINK_UP);
	CHECK_EQ(port->lid && port->lid < FIRST_MULTICAST_LID, !on_ethernet());
	CHECK_EQ(port->sm_lid && port->sm_lid < FIRST_MULTICAST_LID, !on_ethernet());
	CHECK(port->active_mtu >= IBV_MTU_256 && port->active_mtu <= port->max_mtu);
	CHECK(port->max_mtu <= IBV_MTU_4096);
	CHECK(port->active_width && powerof2(port->active_width));
	CHECK(port->active_speed && powerof2(port->active_speed));
	CHECK(port->max_vl_num >= 1);
	CHECK(port->max_msg_sz && powerof2(port->max_msg_sz));
}

TEST(query_port_refuses_a_port_that_is_not_there)
{
	struct ibv_port_attr attr;

	CHECK_EQ(ibv_query_port(dev.context, 0, &attr), EINVAL);
	CHECK_EQ(ibv_query_port(dev.context, dev.attr.phys_port_cnt + 1, &attr), EINVAL);
}

IB_TEST(query_gid_gives_a_prefix_and_a_guid_within_the_table)
{
	int len = port_attr(dev.port)->gid_tbl_len;
	union ibv_gid gid = port_gid(dev.port);
	struct ibv_gid_entry entry;

	CHECK(gid.global.subnet_prefix && gid.global.interface_id);
	CHECK_EQ(ibv_query_gid_ex(dev.context, dev.port, 0, &entry, 0), 0);
	CHECK_EQ(entry.gid_type, IBV_GID_TYPE_IB);
	CHECK_EQ(ibv_query_gid(dev.context, dev.port, len - 1, &gid), 0);
	CHECK(ibv_query_gid(dev.context, dev.port, len, &gid));
}

TEST(query_pkey_finds_the_default_partition_within_the_table)
{
	int len = port_attr(dev.port)->pkey_tbl_len;
	__be16 pkey;

	CHECK_EQ(ibv_query_pkey(dev.context, dev.port, 0, &pkey), 0);
	CHECK_EQ(be16toh(pkey) & PKEY_BASE, PKEY_BASE);
	CHECK_EQ(ibv_query_pkey(dev.context, dev.port, len - 1, &pkey), 0);
	CHECK(ibv_query_pkey(dev.context, dev.port, len, &pkey));
}
