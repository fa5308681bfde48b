/* SPDX-License-Identifier: GPL-2.0 */
/* Raw Ethernet QPs: those of mlx4_en, and the raw packet QPs of verbs. */
#ifndef CXSIM_TRANSPORT_ETH_QUEUE_H
#define CXSIM_TRANSPORT_ETH_QUEUE_H

#include "transport/qp.h"

enum syndrome eth_queue_send(struct qp *qp, const struct request *request);
/* Software drops frames by steering them to an unused @number. @source is as in eth_route. */
void eth_queue_receive(struct card_port *port, u32 number, const struct packet *frame, int source);

#endif
