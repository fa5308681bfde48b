#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Moves the device to another network namespace and back. For each move the RDMA core
# removes and adds all its clients, and with ib_mad each port's QP0 and QP1.
# mlx4_ib survives that only on Ethernet.
# shellcheck source=tests/scenarios/lib/adapter.sh
. /src/tests/scenarios/lib/adapter.sh

NETNS=container

device_moves() {
	lab-sm stop
	rdma system set netns exclusive
	ip netns add $NETNS
	rdma dev set $DEVICE netns $NETNS
	[[ ! -e $SYSFS ]]
	contains "$(ip netns exec $NETNS rdma dev show)" " $DEVICE: "
}

device_returns() {
	ip netns delete $NETNS
	lab-driver resume
	# Refused until the kernel has finished with the namespace.
	await rdma system set netns shared
}

# trap_144_count LID: how many traps for a new node description OpenSM has logged.
trap_144_count() {
	grep -c "Informational Notice.* from LID $1,.* ChangeFlags 0x0001" /var/log/opensm.log || :
}

# trap_144_count_exceeds LID COUNT
trap_144_count_exceeds() {
	(($(trap_144_count "$1") > $2))
}

# OpenSM runs on port 1, so port 2's trap crosses the switch.
trap_reaches_opensm() {
	local lid before

	await port_is ACTIVE 2
	lid=$(($(<"$SYSFS/ports/2/lid")))
	before=$(trap_144_count $lid)
	trap 'echo -n "$HOSTNAME" >$SYSFS/node_desc' EXIT
	echo -n "back from a namespace" >$SYSFS/node_desc
	await trap_144_count_exceeds $lid "$before"
}

driver_unloads() {
	lab-driver none
	[[ ! -d /sys/module/$MODULE && ! -e $SYSFS ]]
}

check "the device moves to another namespace" device_moves
check "the device returns when the namespace is deleted" device_returns
if link_is Ethernet; then
	check "RC traffic passes" pingpong ibv_rc_pingpong 10 4096 -e \
		-g "$(gid_index v1 "$LAB_NET.1")"
else
	check "traps are forwarded" trap_reaches_opensm
fi
check "the driver unloads" driver_unloads
finish
