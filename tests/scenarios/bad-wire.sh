#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# RC on a wire that loses, repeats and reorders packets.
# timeout: 1800
# shellcheck source=tests/scenarios/lib/adapter.sh
. /src/tests/scenarios/lib/adapter.sh

PERCENT=5
# The test sends about 700 packets.
LEAST_FAULTS=5

# faults KIND: how many packets the wire has hurt so.
faults() {
	[[ $(cxctl wire status) =~ \"$1\":\ ([0-9]+) ]] && echo "${BASH_REMATCH[1]}"
}

delivers_all() {
	local kind
	local -A before

	for kind in dropped repeated reordered; do
		before[$kind]=$(faults $kind)
	done
	trap 'cxctl wire clear' EXIT
	cxctl wire seed "$1"
	for kind in drop repeat reorder; do
		cxctl wire $kind $PERCENT
	done
	raises 1 retransmissions $LEAST_FAULTS \
		passes verbs-test retry_delivers_each_message_once_and_in_order --seed "$1"
	for kind in "${!before[@]}"; do
		at_least "packets $kind" $(($(faults "$kind") - before[$kind])) $LEAST_FAULTS
	done
}

seeds=(1)
! full_suite || seeds+=(2 3 4 5)
for seed in "${seeds[@]}"; do
	check "each message arrives once and in order, with seed $seed" delivers_all "$seed"
done
finish
