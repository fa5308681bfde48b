/* SPDX-License-Identifier: GPL-2.0 */
/* Addresses, as a QP's path and as a datagram's address vector. All of this is pure. */
#ifndef MLX4R_PATH_H
#define MLX4R_PATH_H

#include <linux/mlx4/qp.h>
#include <rdma/ib_verbs.h>

void mlx4r_path_encode(const struct mlx4_caps *caps, const struct rdma_ah_attr *address,
		       u32 port, struct mlx4_qp_path *path);
void mlx4r_path_decode(const struct mlx4_qp_path *path, struct rdma_ah_attr *address);
/* On Ethernet the SL is the priority in a VLAN tag. */
u8 mlx4r_priority(const struct rdma_ah_attr *address);
u8 mlx4r_schedule_port(u32 port);
u32 mlx4r_path_port(const struct mlx4_qp_path *path);

void mlx4r_av_encode(const struct mlx4_caps *caps, const struct rdma_ah_attr *address, u32 pd,
		     struct mlx4_av *av);
/* Turns what mlx4r_av_encode() has made into the form for Ethernet. */
void mlx4r_av_for_ethernet(const struct rdma_ah_attr *address, u8 gid_slot, bool tagged,
			   struct mlx4_av *av);
void mlx4r_av_decode(const struct mlx4_av *av, struct rdma_ah_attr *address);

#endif
