#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The connection manager between two hosts: data, and disconnection.
# shellcheck source=tests/scenarios/lib/hosts.sh
. /src/tests/scenarios/lib/hosts.sh

SERVER=$LAB_NET.2
COUNT=10

# rping fetches each message with a read, and returns it with a write.
rping_echoes() {
	local size=$((32 * KIB))
	local options=(-a "$SERVER" -C "$COUNT" -S "$size" -V)

	serve 2 cm rping -s "${options[@]}"
	delivers 1 $((COUNT * size)) delivers 2 $((COUNT * size)) client rping -c "${options[@]}"
	[[ $client_said != *mismatch* ]] || die "$client_said"
	contains "$server_said" "DISCONNECT EVENT"
}

ucmatose_connects() {
	local connections=3 size=$((8 * KIB))
	local options=(-c "$connections" -C "$COUNT" -S "$size")
	local bytes=$((connections * COUNT * size))

	serve 2 cm ucmatose -b "$SERVER" "${options[@]}"
	delivers 1 $bytes delivers 2 $bytes client ucmatose -s "$SERVER" "${options[@]}"
	contains "$server_said" "data transfers complete.*disconnected.*return status 0"
	contains "$client_said" "data transfers complete.*return status 0"
}

udaddy_sends_datagrams() {
	local size=2000
	local options=(-C "$COUNT" -S "$size")

	serve 2 cm udaddy -b "$SERVER" "${options[@]}"
	delivers 1 $((COUNT * size)) delivers 2 $((COUNT * size)) \
		client udaddy -s "$SERVER" "${options[@]}"
	contains "$server_said" "data transfers complete.*return status 0"
	contains "$client_said" "data transfers complete.*return status 0"
}

# perftest PROGRAM RECEIVER
perftest() {
	local size=$((64 * KIB))
	local command=("$1" -R -F -n "$COUNT" -s "$size")

	serve 2 cm "${command[@]}"
	delivers "$2" $((COUNT * size)) client "${command[@]}" "$SERVER"
	contains "$client_said" "rdma_cm QPs[[:space:]]*: ON"
	contains "$client_said" $'\n'" *$size +$COUNT "
}

nobody_listens() {
	local said

	! said=$(timeout $TIMEOUT rping -c -a "$SERVER" -C 1 2>&1) || die "$said"
	contains "$said" RDMA_CM_EVENT_REJECTED
}

check "rping echoes its data, and disconnects" leaves_no_qp rping_echoes
check "ucmatose uses three connections, and disconnects" leaves_no_qp ucmatose_connects
check "udaddy exchanges datagrams" leaves_no_qp udaddy_sends_datagrams
check "a connection to no listener is rejected" leaves_no_qp nobody_listens
check "ib_write_bw -R" leaves_no_qp perftest ib_write_bw 2
if full_suite; then
	check "ib_read_bw -R" leaves_no_qp perftest ib_read_bw 1
	check "ib_send_bw -R" leaves_no_qp perftest ib_send_bw 2
fi
finish
