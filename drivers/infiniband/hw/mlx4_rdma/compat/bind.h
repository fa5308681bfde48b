/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Between the driver and its way of binding to mlx4_core: bind_auxiliary.c or
 * bind_interface.c, of which one compiles to nothing.
 */
#ifndef MLX4R_BIND_H
#define MLX4R_BIND_H

#include "mlx4_rdma.h"

/* main.c. The probe gives -ENODEV for a card that is mlx4_ib's to take. */
struct mlx4r_dev *mlx4r_probe(struct mlx4_dev *core);
void mlx4r_remove(struct mlx4r_dev *dev);

/* event.c. @detail points to a port's number or to an EQE, if the event has one. */
void mlx4r_core_event(struct mlx4r_dev *dev, enum mlx4_dev_event event, const void *detail);

/* The binding's own */
int mlx4r_bind(void);
void mlx4r_unbind(void);
/* Between these two, mlx4r_core_event() is called for the device's card. */
int mlx4r_subscribe(struct mlx4r_dev *dev);
void mlx4r_unsubscribe(struct mlx4r_dev *dev);

#endif
