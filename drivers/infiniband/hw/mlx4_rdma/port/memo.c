// SPDX-License-Identifier: GPL-2.0
/* A reply of the card's, kept for a short while. All of this is pure. */
#include "port/memo.h"

void mlx4r_memo_init(struct mlx4r_memo *memo)
{
	spin_lock_init(&memo->lock);
	memo->filled = false;
}

void mlx4r_memo_keep(struct mlx4r_memo *memo, struct mlx4r_moment asked, u32 modifier,
		     const void *data)
{
	spin_lock(&memo->lock);
	memo->filled = true;
	memo->asked = asked;
	memo->modifier = modifier;
	memcpy(memo->data, data, sizeof(memo->data));
	spin_unlock(&memo->lock);
}

bool mlx4r_memo_recall(struct mlx4r_memo *memo, struct mlx4r_moment now, u32 modifier, void *data)
{
	bool holds;

	spin_lock(&memo->lock);
	holds = memo->filled && memo->modifier == modifier && memo->asked.epoch == now.epoch &&
		now.time - memo->asked.time < MLX4R_MEMO_LIFE;
	if (holds)
		memcpy(data, memo->data, sizeof(memo->data));
	spin_unlock(&memo->lock);
	return holds;
}
