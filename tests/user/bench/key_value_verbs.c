// SPDX-License-Identifier: GPL-2.0
/* The key-value example on plain libibverbs. */
#define KV_PLAIN_VERBS
#include "key_value.h"

LONG_TEST(direct_4_key_value_on_the_provider)
{
	measure_key_value("provider");
}
