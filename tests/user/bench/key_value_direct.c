// SPDX-License-Identifier: GPL-2.0
/* The key-value example on mlx4-direct. */
#include "key_value.h"

LONG_TEST(direct_5_key_value_on_the_library)
{
	measure_key_value("mlx4-direct");
}
