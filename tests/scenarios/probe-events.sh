#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What happens to port 2 while the driver probes must not be lost. For either link layer.
# shellcheck source=tests/scenarios/lib/roce.sh
. /src/tests/scenarios/lib/roce.sh

HOLDER=rdma_probe_test
FILES=/sys/module/$HOLDER/parameters
ADDRESS=10.13.2.1

link_is Ethernet 2 && ethernet=1 || ethernet=0

link_is_down() {
	[[ $(</sys/class/net/port2/operstate) == down ]]
}

# The device's files are there before its clients are told of it.
pull_the_cable() {
	if ((ethernet)); then
		cxctl cable 2 pull
		await link_is_down
	else
		await port_is INIT 2
		cxctl cable 2 pull
		await port_is DOWN 2
	fi
}

# during_probe COMMAND...
during_probe() {
	local probe

	lab-driver none
	modprobe $HOLDER
	modprobe mlx4_rdma &
	probe=$!
	await reads $FILES/holding Y
	"$@"
	echo N >$FILES/holding
	wait $probe
}

restore() {
	echo N >$FILES/holding
	rmmod $HOLDER
	cxctl cable 2 plug
	((!ethernet)) || ip address flush dev port2 to $ADDRESS
}

has_reported_the_port() {
	(($(<$FILES/port_errors)))
}

add_an_address_and_pull() {
	((!ethernet)) || ip address add $ADDRESS dev port2
	pull_the_cable
}

nothing_is_lost() {
	trap restore EXIT
	during_probe add_an_address_and_pull
	await has_reported_the_port
	port_is DOWN 2
	((!ethernet)) || await gid_index v1 $ADDRESS 2
}

((!ethernet)) || check "port 2 is active" await port_is ACTIVE 2
check "a link that goes down during the probe is reported" nothing_is_lost
# Through `on`, or the subnet manager would be taken for something that the scenario left.
check "the driver loads again" on host1 lab-driver ours
check "port 2 comes back" await port_is ACTIVE 2
finish
