/* SPDX-License-Identifier: GPL-2.0 */
/* Accesses to the card's two BARs. */
#ifndef CXSIM_CARD_BAR_H
#define CXSIM_CARD_BAR_H

#include "objects/state.h"

void registers_read(struct card *card, u64 offset, u8 *data, size_t length);
void registers_write(struct card *card, u64 offset, const u8 *data, size_t length);
void uar_write(struct card *card, u64 offset, const u8 *data, size_t length);

#endif
