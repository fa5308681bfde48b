#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# mlx4_core resets the card when a command fails to take something back from it.
# timeout: 3600
# shellcheck source=tests/scenarios/lib/adapter.sh
. /src/tests/scenarios/lib/adapter.sh

export RDMAV_ALLOW_DISASSOC_DESTROY=1

restarts() {
	dmesg | grep -c "mlx4_restart_one was ended, ret=0" || :
}

restarts_exceed() {
	(($(restarts) > $1))
}

comes_back() {
	local before

	before=$(restarts)
	lab-sm stop
	passes failure-test "$1"
	await restarts_exceed "$before"
	await has_the_card
	lab-sm start
	await port_is ACTIVE
	passes verbs-test rereg_moves_a_region_to_other_memory
}

tests=$(failure-test --list "$DEVICE" reset_) || exit
for test in $tests; do
	check "${test//_/ }" comes_back "$test"
done
finish
