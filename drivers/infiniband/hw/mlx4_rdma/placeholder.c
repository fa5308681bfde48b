// SPDX-License-Identifier: GPL-2.0
/*
 * mlx4_core deals QP numbers in a circle, and gives the card memory only for
 * the stretches of them that are in use. QPs that come and go one by one would
 * each have their stretch mapped and unmapped, at up to ten commands.
 *
 * So the driver stays a user of the last destroyed QP's stretch. That keeps one
 * piece of each of five tables, 1.25 MiB, and no number and no QP of the card's.
 */
#include "qp.h"

/* No table has fewer entries in one piece. Within one, moving costs no command. */
#define STRETCH	64

static void ignore_event(struct mlx4_qp *core_qp, enum mlx4_event type)
{
	mlx4_put_qp(core_qp);
}

static bool holds(const struct mlx4r_placeholder *placeholder, int number)
{
	const struct mlx4_qp *holding = READ_ONCE(placeholder->holding);

	/* A wrong answer costs only time. */
	return holding && data_race(holding->qpn) / STRETCH == number / STRETCH;
}

void mlx4r_placeholder_move(struct mlx4r_dev *dev, int number)
{
	struct mlx4r_placeholder *placeholder = &dev->placeholder;
	struct mlx4_qp *old, *next;

	if (holds(placeholder, number))
		return;

	guard(mutex)(&placeholder->mutex);
	old = placeholder->holding;
	next = &placeholder->qps[old == &placeholder->qps[0]];
	next->event = ignore_event;
	if (mlx4_qp_alloc(dev->core, number, next))
		return;

	mlx4_qp_remove(dev->core, next);
	WRITE_ONCE(placeholder->holding, next);
	if (old)
		mlx4_qp_free(dev->core, old);
}

void mlx4r_placeholder_release(struct mlx4r_dev *dev)
{
	if (dev->placeholder.holding)
		mlx4_qp_free(dev->core, dev->placeholder.holding);
}
