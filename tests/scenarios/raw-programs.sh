#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Stock programs on raw packet QPs, between the second ports of two hosts. They need
# managed flow steering, and the lab's --dpdk.
# shellcheck source=tests/scenarios/lib/roce.sh
. /src/tests/scenarios/lib/roce.sh

FRAMES=200
FRAME_BYTES=1000
OWN_MAC=$(mac_of port2)
OTHER_MAC=$(at 2 mac_of port2)
# No kernel has this address, so only testpmd can answer for it.
MIRROR=10.12.0.77
SAID=/tmp/said

raw_ethernet_bw_runs() {
	local options=(-F -i 2 -n "$FRAMES" -s "$FRAME_BYTES") server

	on host2 timeout "$TIMEOUT" stdbuf -oL raw_ethernet_bw --server "${options[@]}" \
		-B "$OTHER_MAC" -E "$OWN_MAC" </dev/null &>$SAID &
	server=$!
	trap 'cat $SAID' EXIT
	# It prints the heading of its results when it is ready.
	await grep -q '#bytes' $SAID
	raises 2 frames_received $FRAMES timeout "$TIMEOUT" \
		raw_ethernet_bw --client "${options[@]}" -B "$OWN_MAC" -E "$OTHER_MAC"
	wait $server
	contains "$(<$SAID)" $'\n'" *$FRAME_BYTES +$FRAMES "
}

# It sends each datagram back where it came from. Commands come from the standard input.
start_testpmd() {
	local cards=(/sys/bus/pci/drivers/mlx4_core/0000:*)

	exec {commands}> >(exec on host2 stdbuf -oL lab-testpmd --no-huge -m 256 --no-shconf \
		--no-telemetry -a "${cards[0]##*/},port=1" -- -i --total-num-mbufs 4096 \
		--forward-mode 5tswap "$@" &>$SAID)
	testpmd=$!
	echo start >&"$commands"
	await grep -Eq "5tswap packet forwarding - ports=1|Error|No probed" $SAID
	grep -q "5tswap packet forwarding - ports=1" $SAID
}

# testpmd_forwards [OPTION...]
testpmd_forwards() {
	local flows=16 flow socket echoed

	: >$SAID
	trap 'cat $SAID' EXIT
	start_testpmd "$@"
	ip neighbour replace $MIRROR lladdr "$OTHER_MAC" dev port2
	for ((flow = 0; flow < flows; flow++)); do
		exec {socket}<>/dev/udp/$MIRROR/$((7000 + flow))
		echo "flow $flow" >&"$socket"
		echoed=$(timeout "$TIMEOUT" head -n 1 <&"$socket")
		equal "$echoed" "flow $flow"
		exec {socket}>&-
	done
	ip neighbour delete $MIRROR dev port2
	printf 'stop\nquit\n' >&"$commands"
	wait $testpmd
	[[ $(<$SAID) =~ Accumulated.*TX-packets:\ ([0-9]+) ]]
	at_least "packets that testpmd forwarded" "${BASH_REMATCH[1]}" $flows
}

testpmd_spreads() {
	testpmd_forwards --rxq 4 --txq 4 --rss-udp
	at_least "queues with packets" "$(grep -c 'Forward Stats for RX Port' $SAID)" 2
}

check "the second ports are active" at_all await port_is ACTIVE 2
check "raw_ethernet_bw delivers its frames" raw_ethernet_bw_runs
check "testpmd forwards datagrams" testpmd_forwards
check "testpmd spreads flows over its queues" testpmd_spreads
finish
