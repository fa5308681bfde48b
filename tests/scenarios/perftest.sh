#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perftest on each transport that it offers. Its clock is unreliable in a guest, so the
# model's counters are the proof, and no rate is looked at.
# shellcheck source=tests/scenarios/lib/adapter.sh
. /src/tests/scenarios/lib/adapter.sh

ROUNDS=20
SIZE=2048
# The request and the acknowledgement.
PACKETS_PER_ATOMIC=2
QUICK=" send_bw/UD write_bw/UC read_lat/RC atomic_bw/XRC "
declare -A TRANSPORTS=([send]="RC UC UD XRC" [write]="RC UC XRC" [read]="RC XRC" [atomic]="RC XRC")

# run OPERATION bw|lat TRANSPORT [OPTION...]
run() {
	local counter=bytes_received least=$((ROUNDS * SIZE)) options=(-s "$SIZE")

	case $1/$2 in
	atomic/*) counter=packets_received least=$((ROUNDS * PACKETS_PER_ATOMIC)) options=() ;;
	send/lat | write/lat) least=$((2 * least)) ;;
	esac
	raises 1 $counter $least pair_says "Connection type *: $3" \
		"ib_$1_$2" -F -n $ROUNDS -c "$3" "${options[@]}" "${@:4}"
}

for operation in send write read atomic; do
	for measure in bw lat; do
		for transport in ${TRANSPORTS[$operation]}; do
			if full_suite || [[ $QUICK == *" ${operation}_$measure/$transport "* ]]; then
				check "ib_${operation}_$measure, $transport" run $operation $measure "$transport"
			fi
		done
	done
done
if full_suite; then
	check "ib_atomic_bw, RC, compare and swap" run atomic bw RC -A CMP_AND_SWAP
	check "ib_send_bw, RC, to an SRQ" run send bw RC --use-srq
fi
finish
