#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Debian's pingpongs for UC, UD, SRQs and XRC, with the model as witness.
# shellcheck source=tests/scenarios/lib/adapter.sh
. /src/tests/scenarios/lib/adapter.sh

ROUNDS=20

# xrc SIZE [OPTION...]
xrc() {
	raises 1 bytes_received $((2 * ROUNDS * $1)) \
		pair_says "success$" ibv_xsrq_pingpong -n $ROUNDS -s "$@"
}

# each SIZE [OPTION...]
each() {
	local datagram=$(($1 < 2048 ? $1 : 2048)) how=${2+, events}

	check "UC, $1 bytes$how" pingpong ibv_uc_pingpong $ROUNDS "$@"
	check "UD, $datagram bytes$how" pingpong ibv_ud_pingpong $ROUNDS $datagram "${@:2}"
	check "SRQ, $1 bytes$how" pingpong ibv_srq_pingpong $ROUNDS "$@" -q 1
	check "XRC, $1 bytes$how" xrc "$@"
}

each 4096 -e
if full_suite; then
	each 1
	each 65536
fi
check "SRQ, shared by 4 QPs" pingpong ibv_srq_pingpong $ROUNDS 4096 -q 4 -e
finish
