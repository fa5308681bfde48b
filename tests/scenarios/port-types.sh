#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A card with both kinds of port, and changes of type. Needs --link ib,eth and two hosts.
# timeout: 900
# shellcheck source=tests/scenarios/lib/roce.sh
. /src/tests/scenarios/lib/roce.sh

declare -A LAYER=([ib]=InfiniBand [eth]=Ethernet)

# set_type PORT ib|eth
set_type() {
	local files=(/sys/bus/pci/drivers/mlx4_core/*/"mlx4_port$1")

	lab-ipoib down
	echo "$2" >"${files[0]}"
	lab-ethernet up
}

ports_come_up() {
	await port_is ACTIVE 1
	await port_is ACTIVE 2
	if link_is Ethernet; then
		lab-ethernet await
	else
		lab-ipoib up
	fi
}

# works PORT ib|eth
works() {
	local command=(ibv_rc_pingpong -e -c -n 10 -s 4096 -i "$1") witness=bytes_received link

	equal "$(<"$SYSFS/ports/$1/link_layer")" "${LAYER[$2]}"
	link=$(rdma link show "$DEVICE/$1")
	if [[ $2 == eth ]]; then
		contains "$link" "netdev port$1"
		command+=(-g 0)
		witness=roce_v1_bytes
	else
		[[ $link != *"netdev port"* ]] || die "$link"
	fi
	serve 2 $PINGPONG_PORT "${command[@]}"
	raises 2 $witness $((10 * 4096)) client "${command[@]}" host2
}

# card_is TYPE TYPE
card_is() {
	at_all ports_come_up
	works 1 "$1"
	works 2 "$2"
	serve 2 cm rdma-exchange server "$LAB_NET.2" $CM_PORT
	client rdma-exchange client "$LAB_NET.2" $CM_PORT <<<4096
}

# becomes PORT TYPE TYPE: the driver stays loaded.
becomes() {
	local types=("${@:2}")

	lab-sm stop
	at_all set_type "$1" "${types[$1 - 1]}"
	[[ ${types[*]} != *ib* ]] || on host1 lab-sm start </dev/null
	card_is "${types[@]}"
}

check "InfiniBand on port 1 and Ethernet on port 2 carry traffic" card_is ib eth
check "port 2 becomes InfiniBand" becomes 2 ib ib
check "port 1 becomes Ethernet" becomes 1 eth ib
check "port 2 becomes Ethernet" becomes 2 eth eth
check "port 1 becomes InfiniBand" becomes 1 ib eth
finish
