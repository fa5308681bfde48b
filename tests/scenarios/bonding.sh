#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Both ports of host 1 in an active-backup bond.
# shellcheck source=tests/scenarios/lib/roce.sh
. /src/tests/scenarios/lib/roce.sh

BOND=/sys/class/net/bond0
# mlx4_ib keeps the name that the device had.
[[ $DRIVER == ours ]] && BONDED_NAME=mlx4_bond_0 || BONDED_NAME=mlx4_0
VERSIONS=$(versions)
PATH_USED=${VERSIONS##* }/ipv4

# is_back NAME PORTS
is_back() {
	local devices=(/sys/class/infiniband/*) ports=(/sys/class/infiniband/*/ports/*)

	find_device
	[[ ${devices[*]##*/} == "$1" && ${#ports[@]} == "$2" ]] && port_is ACTIVE
}

bond() {
	modprobe bonding max_bonds=0
	ip -batch - <<-EOT
		link add bond0 type bond mode active-backup miimon 100
		address flush dev port1
		address flush dev port2
		link set port1 down
		link set port2 down
		link set port1 master bond0
		link set port2 master bond0
		link set bond0 up
		address add $LAB_NET.1/24 dev bond0
	EOT
	await is_back "$BONDED_NAME" 1
	await own_gid_index "$PATH_USED"
	equal "$(<"$SYSFS/ports/1/gid_attrs/ndevs/$(own_gid_index "$PATH_USED")")" bond0
}

# without_link PORT OTHER-PORT
without_link() {
	cxctl cable "$1" pull
	await reads $BOND/bonding/active_slave "port$2"
	carries 2 $((24 * KIB)) use lasting
	port_is ACTIVE
	cxctl cable "$1" plug
	await reads "/sys/class/net/port$1/bonding_slave/mii_status" up
}

survives() {
	trap 'cxctl cable 1 plug; cxctl cable 2 plug' EXIT
	await reads /sys/class/net/port2/bonding_slave/mii_status up
	hold lasting $CM_PORT
	use lasting
	without_link 1 2
	without_link 2 1
	release lasting
}

connects_on_port_2() {
	trap 'cxctl cable 1 plug' EXIT
	cxctl cable 1 pull
	await reads $BOND/bonding/active_slave port2
	exchange_with 2
}

# Two RSS QPs in a row would take both ports, if they took turns as other QPs do.
rss_qps_name_the_port_of_their_wqs() {
	local schedule_queues

	cxctl trace start
	verbs-test "$DEVICE" wq_flushes_its_receives wq_makes_every_legal_move
	cxctl trace stop
	schedule_queues=$(cxctl trace dump |
		sed -En '/"INIT2RTR_QP"/s/.*"inbox": ?"[0-9a-f]{128}(..).*/\1/p' | sort -u)
	equal "$schedule_queues" 83
}

unbond() {
	ip link delete bond0
	lab-ethernet up
	await is_back mlx4_0 2
	lab-ethernet await
	await port_is ACTIVE 2
}

check "in a bond the device is $BONDED_NAME, with one port" bond
find_device
check "a connection survives the loss of either link" over "$PATH_USED" survives
if [[ $DRIVER == ours ]]; then
	check "an RSS QP names the port of its WQs" rss_qps_name_the_port_of_their_wqs
fi
if full_suite; then
	check "a connection can be made while link 1 is lost" over v1/ipv4 connects_on_port_2
fi
check "without the bond it is mlx4_0, with two ports" unbond
find_device
check "it carries traffic again" over "$PATH_USED" exchange_with 2
finish
