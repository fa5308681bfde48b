// SPDX-License-Identifier: GPL-2.0
/* Address handles. The card keeps none: each datagram's WQE carries a copy. */
#include <linux/if_vlan.h>
#include <rdma/ib_cache.h>

#include "hw/ah.h"
#include "mlx4_rdma.h"
#include "hw/defs.h"
#include "hw/av.h"
#include "verbs/truncate.h"

static noinline int address_on_ethernet(struct mlx4r_dev *dev, struct mlx4r_ah *ah,
					const struct rdma_ah_attr *address)
{
	const struct ib_gid_attr *source = rdma_ah_read_grh(address)->sgid_attr;
	int err;

	err = rdma_read_gid_l2_fields(source, &ah->tag, ah->smac);
	if (err)
		return err;

	mlx4r_av_for_ethernet(address, mlx4r_gid_slot(dev, source), ah->tag != NO_VLAN, &ah->av);
	if (ah->tag != NO_VLAN)
		ah->tag |= FIELD_PREP(VLAN_PRIO_MASK, mlx4r_priority(address));
	memcpy(ah->dmac, address->roce.dmac, sizeof(ah->dmac));
	ah->over_udp = source->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP;
	return 0;
}

static int mlx4r_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			   struct ib_udata *udata)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(ibah->device);
	const struct rdma_ah_attr *address = init->ah_attr;

	mlx4r_log_truncated_av(dev, "ah_attr", address);
	mlx4r_av_encode(&dev->core->caps, address, mlx4r_pd_number(ibah->pd),
			&to_mlx4r_ah(ibah)->av);
	if (address->type != RDMA_AH_ATTR_TYPE_ROCE)
		return 0;
	return address_on_ethernet(dev, to_mlx4r_ah(ibah), address);
}

static int mlx4r_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *address)
{
	mlx4r_ah_decode(to_mlx4r_ah(ibah), address);
	return 0;
}

static int mlx4r_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	return 0;
}

const struct ib_device_ops mlx4r_ah_ops = {
	.create_ah = mlx4r_create_ah,
	.query_ah = mlx4r_query_ah,
	.destroy_ah = mlx4r_destroy_ah,
	INIT_RDMA_OBJ_SIZE(ib_ah, mlx4r_ah, ibah),
};
