/* SPDX-License-Identifier: GPL-2.0 */
/* Address handles. */
#ifndef MLX4R_AH_H
#define MLX4R_AH_H

#include <linux/mlx4/device.h>
#include <rdma/ib_verbs.h>

struct mlx4r_ah {
	struct ib_ah ibah;
	struct mlx4_av av;

	/* On Ethernet. All zero on InfiniBand. */
	u8 smac[ETH_ALEN];
	u8 dmac[ETH_ALEN];
	u16 tag;		/* priority and VLAN, or NO_VLAN */
	bool over_udp;
};

/* What the handle was made from, with the rate that the card has. */
void mlx4r_ah_decode(const struct mlx4r_ah *ah, struct rdma_ah_attr *address);

static inline struct mlx4r_ah *to_mlx4r_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct mlx4r_ah, ibah);
}

#endif
