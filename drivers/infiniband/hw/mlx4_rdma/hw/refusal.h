/* SPDX-License-Identifier: GPL-2.0 */
/* Lets a pure function name the input that it refuses, for its verb to log. */
#ifndef MLX4R_HW_REFUSAL_H
#define MLX4R_HW_REFUSAL_H

#include <linux/errno.h>
#include <linux/types.h>

struct mlx4r_refusal {
	const char *field;
	u64 value;
	u64 min;
	u64 max;
};

static inline bool mlx4r_outside(struct mlx4r_refusal *why, const char *field, u64 value,
				 u64 min, u64 max)
{
	if (value >= min && value <= max)
		return false;

	*why = (struct mlx4r_refusal) { field, value, min, max };
	return true;
}

static inline bool mlx4r_above(struct mlx4r_refusal *why, const char *field, u64 value, u64 max)
{
	return mlx4r_outside(why, field, value, 0, max);
}

#endif
