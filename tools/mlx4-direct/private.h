/* SPDX-License-Identifier: GPL-2.0 */
/* What the library's files share. The preloaded shim uses it too, on any architecture. */
#ifndef MLX4D_PRIVATE_H
#define MLX4D_PRIVATE_H

#include <errno.h>
#include <stdbool.h>

#include <infiniband/verbs.h>

#define HIDDEN	__attribute__((__visibility__("hidden")))

/* object.c */
/* Sets errno and mlx4d_last_error(), and returns false. */
HIDDEN bool mlx4d_fail(int error, const char *format, ...)
	__attribute__((__format__(__printf__, 2, 3)));
/* Fails for the device of any other provider, whose objects mlx4dv_init_obj() would misread. */
HIDDEN bool mlx4d_check_device(const struct ibv_context *context);
/* Zeroed, and in cache lines of its own, which no other thread's objects share */
HIDDEN void *mlx4d_zalloc(size_t bytes);

/* The set of the libibverbs objects that this code is in charge of. @kind is for the message. */
HIDDEN bool mlx4d_claim(const void *object, const char *kind);
/* Returns whether the object was claimed. */
HIDDEN bool mlx4d_unclaim(const void *object);
HIDDEN bool mlx4d_is_claimed(const void *object);

/* cq.c */
struct mlx4d_cq;
struct mlx4d_qp;

HIDDEN bool mlx4d_cq_add_qp(struct mlx4d_cq *cq, struct mlx4d_qp *qp);
/* Also removes the QP's CQEs. The QP must be in RESET. */
HIDDEN void mlx4d_cq_remove_qp(struct mlx4d_cq *cq, struct mlx4d_qp *qp);

/* dmabuf.c. These are also in <mlx4_direct.h>, as is the last. */
struct ibv_mr *mlx4d_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length,
				   uint64_t iova, int fd, int access);
int mlx4d_dereg_dmabuf_mr(struct ibv_mr *mr);
const char *mlx4d_last_error(void);

#endif
