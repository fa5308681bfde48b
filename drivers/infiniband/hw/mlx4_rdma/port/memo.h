/* SPDX-License-Identifier: GPL-2.0 */
/* A reply of the card's, kept for a short while. */
#ifndef MLX4R_MEMO_H
#define MLX4R_MEMO_H

#include <linux/jiffies.h>
#include <linux/spinlock.h>
#include <rdma/ib_smi.h>

/* Some changes bring no event, such as a count of bad keys. */
#define MLX4R_MEMO_LIFE	HZ

/* The epoch moves on whenever a port may have changed. */
struct mlx4r_moment {
	u32 epoch;
	unsigned long time;	/* in jiffies */
};

struct mlx4r_memo {
	/* Guards the rest. */
	spinlock_t lock;
	bool filled;
	struct mlx4r_moment asked;
	u32 modifier;
	u8 data[IB_SMP_DATA_SIZE];
};

void mlx4r_memo_init(struct mlx4r_memo *memo);
/* @asked is from before the command, so that a change during it outdates the reply. */
void mlx4r_memo_keep(struct mlx4r_memo *memo, struct mlx4r_moment asked, u32 modifier,
		     const void *data);
bool mlx4r_memo_recall(struct mlx4r_memo *memo, struct mlx4r_moment now, u32 modifier, void *data);

#endif
