/* SPDX-License-Identifier: GPL-2.0 */
/* The teardown that CLOSE_HCA shares with a reset and a fatal error. */
#ifndef CXSIM_FIRMWARE_HCA_H
#define CXSIM_FIRMWARE_HCA_H

#include "objects/state.h"

/* Frees every object. */
void card_drop_objects(struct card *card);

#endif
