/* SPDX-License-Identifier: GPL-2.0 */
/* Work queues: raw QPs that only receive, for an RSS QP to spread packets over. */
#ifndef MLX4R_WQ_H
#define MLX4R_WQ_H

#include "hw/qpc.h"
#include "verbs/queue.h"

struct mlx4r_wq {
	struct ib_wq ibwq;
	struct mlx4_qp core;
	struct mlx4r_queue queue;
	struct mlx4r_qp_traits traits;
	struct mlx4r_wq_range *range;
	bool keeps_fcs;

	/* Guards ibwq.state and all below. May be taken under an RSS QP's mutex. */
	struct mutex mutex;
	/* The card needs a port, so it may lag behind ibwq.state until an RSS QP gives one. */
	struct mlx4r_qp_settings settings;
	unsigned int rss_users;
	/* The last to join started it, and no other has used it. */
	bool just_started;
};

static inline struct mlx4r_wq *to_mlx4r_wq(struct ib_wq *ibwq)
{
	return container_of(ibwq, struct mlx4r_wq, ibwq);
}

/* An RSS QP on @port begins or ends to use the work queue. */
int mlx4r_wq_join(struct mlx4r_wq *wq, u32 port);
/* With @failed, the RSS QP never left RESET. */
void mlx4r_wq_leave(struct mlx4r_wq *wq, bool failed);

#endif
