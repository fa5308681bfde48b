#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The kernel's soft-RoCE, which shares no code with the model or the driver, judges our
# headers, sequence numbers and ICRC. Needs --peer.
# shellcheck source=tests/scenarios/lib/roce.sh
. /src/tests/scenarios/lib/roce.sh

LOSSY_ROUNDS=20

peer_counter() {
	on peer cat "/sys/class/infiniband/rxe0/ports/1/hw_counters/$1" </dev/null
}

peer_connects() {
	serve 1 cm rdma-exchange server "$(address 1)" $CM_PORT
	carries 1 "$(bytes_of "${LENGTHS[@]}")" client on peer rdma-exchange client "$(address 1)" \
		$CM_PORT < <(printf '%s\n' "${LENGTHS[@]}")
	contains "$client_said" "connected: rxe0.*done after ${#LENGTHS[@]} rounds"
	contains "$server_said" "connected: $DEVICE.*done after ${#LENGTHS[@]} rounds"
}

# Some 2,000 packets go each way, so each side is all but sure to miss one.
lossy() {
	local lengths=() gaps

	while ((${#lengths[@]} < LOSSY_ROUNDS)); do
		lengths+=($((32 * KIB + ${#lengths[@]})))
	done
	gaps=$(peer_counter out_of_seq_request)
	trap 'cxctl wire clear' EXIT
	cxctl wire drop 1
	raises 1 retransmissions 1 exchange_with peer "${lengths[@]}"
	at_least "gaps that the peer saw" $(($(peer_counter out_of_seq_request) - gaps)) 1
}

check "v2/ipv4: each operation, both ways" over v2/ipv4 exchange_with peer
check "v2/ipv6: the same when the peer connects" over v2/ipv6 peer_connects
check "v2/ipv4: the same with 1% of packets dropped" over v2/ipv4 lossy
if full_suite; then
	check "v2/ipv6: the same with 1% of packets dropped" over v2/ipv6 lossy
	check "v2/ipv4: rping" over v2/ipv4 rping_with peer
	check "host 1 gets a VLAN" vlan_up
	check "the peer gets a VLAN" at peer vlan_up
	check "v2/ipv4/vlan: the peer connects" over v2/ipv4/vlan peer_connects
	check "v2/ipv6/vlan: host 1 connects" over v2/ipv6/vlan exchange_with peer
	check "host 1's VLAN goes" vlan_down
	check "the peer's VLAN goes" at peer vlan_down
fi
finish
