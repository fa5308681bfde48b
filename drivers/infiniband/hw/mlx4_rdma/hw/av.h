/* SPDX-License-Identifier: GPL-2.0 */
/* Address attributes, as a QP context's address path and as a UD address vector (AV). */
#ifndef MLX4R_HW_AV_H
#define MLX4R_HW_AV_H

#include <linux/mlx4/qp.h>
#include <rdma/ib_verbs.h>

struct mlx4r_ah {
	struct ib_ah ibah;
	struct mlx4_av av;

	/* RoCE only; all zero on InfiniBand */
	u8 smac[ETH_ALEN];
	u8 dmac[ETH_ALEN];
	u16 vlan_tci;		/* priority and VLAN ID, or MLX4R_NO_VLAN */
	bool roce_v2;
};

static inline struct mlx4r_ah *to_mlx4r_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct mlx4r_ah, ibah);
}

/* On Ethernet the SL is the priority of the VLAN tag. */
u8 mlx4r_eth_priority(const struct rdma_ah_attr *ah_attr);
/* The port's bit in a path's sched_queue */
u8 mlx4r_sched_port(u32 port);

void mlx4r_path_encode(const struct mlx4_caps *caps, const struct rdma_ah_attr *ah_attr,
		       u32 port, struct mlx4_qp_path *path);
void mlx4r_path_decode(const struct mlx4_qp_path *path, struct rdma_ah_attr *ah_attr);
u32 mlx4r_path_port(const struct mlx4_qp_path *path);

void mlx4r_av_encode(const struct mlx4_caps *caps, const struct rdma_ah_attr *ah_attr, u32 pdn,
		     struct mlx4_av *av);
/* Converts the result of mlx4r_av_encode() to a RoCE AV. */
void mlx4r_av_encode_eth(const struct rdma_ah_attr *ah_attr, u8 hw_gid_index, bool tagged,
			 struct mlx4_av *av);
void mlx4r_av_decode(const struct mlx4_av *av, struct rdma_ah_attr *ah_attr);
/* The attributes that the AH was created from, with the static rate that the HCA uses. */
void mlx4r_ah_decode(const struct mlx4r_ah *ah, struct rdma_ah_attr *ah_attr);

#endif
