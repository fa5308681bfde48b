/* SPDX-License-Identifier: GPL-2.0 */
/* The replies that describe the HCA to the provider in user space. */
#ifndef MLX4R_HW_ABI_H
#define MLX4R_HW_ABI_H

#include <linux/mlx4/device.h>
#include <rdma/mlx4_rdma-abi.h>

union mlx4r_context_reply {
	struct mlx4r_context_reply_v3 v3;
	struct mlx4r_context_reply_v4 v4;
};

enum mlx4r_abi_version mlx4r_abi_version(const struct mlx4_caps *caps);

/* Each returns the length of its reply. @clock is NULL if user space cannot map it. */
size_t mlx4r_context_reply(const struct mlx4_caps *caps, union mlx4r_context_reply *reply);
size_t mlx4r_device_reply(const struct mlx4_caps *caps, const struct mlx4_clock_params *clock,
			  size_t room, struct mlx4r_device_reply *reply);

#endif
