#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Debian's ibv_rc_pingpong, with the model as witness of how each send went.
# shellcheck source=tests/scenarios/lib/common.sh
. /src/tests/scenarios/lib/common.sh

ROUNDS=50

# pingpong COUNTER SIZE [OPTION...]
pingpong() {
	local counter=$1 size=$2 before after output

	shift 2
	before=$(cxctl counter "$counter")
	output=$(client_server 18515 timeout 120 ibv_rc_pingpong -d $DEVICE -c -n $ROUNDS \
		-s "$size" "$@") || die "$output"
	after=$(cxctl counter "$counter")
	contains "$output" $'\n'"$((2 * ROUNDS * size)) bytes in"
	[[ $output != *"invalid data"* ]] || die "$output"
	((after - before >= ROUNDS)) || die "$counter went from $before to $after"
}

for size in 1 4096 65536; do
	# Only a message that goes inline goes by BlueFlame.
	counter=doorbell_sends
	((size > 1)) || counter=blueflame_sends
	check "$size bytes, polling" pingpong $counter $size
	check "$size bytes, events" pingpong $counter $size -e
done
finish
