/* SPDX-License-Identifier: GPL-2.0 */
/* QPs that send and receive whole frames: those of mlx4_en, and raw packet QPs. */
#ifndef CXSIM_TRANSPORT_ETH_QUEUE_H
#define CXSIM_TRANSPORT_ETH_QUEUE_H

#include "transport/qp.h"

enum syndrome eth_queue_send(struct qp *qp, const struct request *request);
/* @number need not be a QP's: that is how software drops frames. @source is as in eth_route. */
void eth_queue_receive(struct card_port *port, u32 number, const struct packet *frame, int source);

#endif
