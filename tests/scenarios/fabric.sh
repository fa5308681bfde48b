#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# libfabric's verbs provider between two hosts. -c checks the data.
# shellcheck source=tests/scenarios/lib/hosts.sh
. /src/tests/scenarios/lib/hosts.sh

CONTROL_PORT=47592
COUNT=10

# pingpong ENDPOINT SIZE
pingpong() {
	local command=(env FI_UNIVERSE_SIZE=2 fi_pingpong -p verbs -e "$1" -I "$COUNT" -S "$2" -c)

	serve 2 $CONTROL_PORT "${command[@]}"
	delivers 1 $((COUNT * $2)) delivers 2 $((COUNT * $2)) client "${command[@]}" host2
	contains "$client_said" " $COUNT +=$COUNT "
}

check "fi_pingpong, connected" leaves_no_qp pingpong msg $((64 * KIB))
check "fi_pingpong, reliable datagrams" leaves_no_qp pingpong rdm $((64 * KIB))
check "fi_pingpong, datagrams" leaves_no_qp pingpong dgram $((2 * KIB))
finish
