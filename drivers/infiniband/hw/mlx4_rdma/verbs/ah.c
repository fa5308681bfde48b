// SPDX-License-Identifier: GPL-2.0
/* Address handles. The HCA stores none: each UD WQE carries a copy of the AV. */
#include <linux/if_vlan.h>
#include <rdma/ib_cache.h>

#include "verbs/truncate.h"
#include "verbs/verbs.h"

static int init_roce_ah(struct mlx4r_dev *dev, struct mlx4r_ah *ah,
			const struct rdma_ah_attr *ah_attr)
{
	const struct ib_gid_attr *sgid_attr = rdma_ah_read_grh(ah_attr)->sgid_attr;
	bool tagged;
	int err;

	err = rdma_read_gid_l2_fields(sgid_attr, &ah->vlan_tci, ah->smac);
	if (err)
		return err;

	tagged = ah->vlan_tci != MLX4R_NO_VLAN;
	mlx4r_av_encode_eth(ah_attr, mlx4r_hw_gid_index(dev, sgid_attr), tagged, &ah->av);
	if (tagged)
		ah->vlan_tci |= FIELD_PREP(VLAN_PRIO_MASK, mlx4r_eth_priority(ah_attr));
	memcpy(ah->dmac, ah_attr->roce.dmac, sizeof(ah->dmac));
	ah->roce_v2 = sgid_attr->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP;
	return 0;
}

static __always_inline void encode_av(struct ib_ah *ibah, const struct rdma_ah_attr *ah_attr)
{
	mlx4r_av_encode(&to_mlx4r_dev(ibah->device)->mdev->caps, ah_attr, mlx4r_pdn(ibah->pd),
			&to_mlx4r_ah(ibah)->av);
}

static noinline int create_any_ah(struct ib_ah *ibah, const struct rdma_ah_attr *ah_attr)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(ibah->device);

	mlx4r_log_truncated_av(dev, "ah_attr", ah_attr);
	encode_av(ibah, ah_attr);
	if (ah_attr->type != RDMA_AH_ATTR_TYPE_ROCE)
		return 0;
	return init_roce_ah(dev, to_mlx4r_ah(ibah), ah_attr);
}

/* An AH on InfiniBand with nothing to log takes no function call. */
static int mlx4r_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			   struct ib_udata *udata)
{
	const struct rdma_ah_attr *ah_attr = init->ah_attr;

	if (ah_attr->type != RDMA_AH_ATTR_TYPE_IB || unlikely(mlx4r_av_is_truncated(ah_attr)))
		return create_any_ah(ibah, ah_attr);

	encode_av(ibah, ah_attr);
	return 0;
}

static int mlx4r_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *ah_attr)
{
	mlx4r_ah_decode(to_mlx4r_ah(ibah), ah_attr);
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
