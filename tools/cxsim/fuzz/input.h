/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fuzzers' shared code. Each input gets a new card, so that a failure reproduces
 * alone. The input mutates a valid request, so that a few right bytes reach deep.
 */
#ifndef CXSIM_FUZZ_INPUT_H
#define CXSIM_FUZZ_INPUT_H

#include "tests/host_ethernet.h"

/* The area of the host's memory that valid requests name */
#define DATA		MIB
#define DATA_BYTES	64

/* Past its end, an input gives zeros. */
bool input_left(void);
u8 input_byte(void);
u16 input_word(void);
bool input_flag(void);
/* Reads a count and an offset, then XORs that many input bytes into @bytes at the offset. */
void input_overlay(u8 *bytes, size_t length);

/* Lets timers fire, and drains the CQ and the captured frames. */
void let_card_work(void);

/* Each fuzzer defines fuzz(), which sets up a host and consumes the input. */
void fuzz(void);
/* fuzz() calls one of the two. The host is torn down afterwards. */
void start_infiniband(void);
void start_ethernet(void);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

#endif
