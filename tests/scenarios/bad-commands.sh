#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Mutated commands, straight to the device file.
# timeout: 1800
# shellcheck source=tests/scenarios/lib/robustness.sh
. /src/tests/scenarios/lib/robustness.sh

endures commands_that_are_spoiled_harm_nothing
finish
