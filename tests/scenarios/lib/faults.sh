# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For scenarios in which host 1's device goes while it is in use.
# shellcheck source=tests/scenarios/lib/adapter.sh
. /src/tests/scenarios/lib/adapter.sh

# mlx4_core gives a command 60 s, and the debug kernel is slow.
TIMEOUT=400
export READY=/tmp/ready

# The adapter's directory in sysfs
find_card() {
	CARD=$(realpath $SYSFS/device)
}

# sysfs gives each new directory a new inode number.
device_identity() {
	stat -c %i $SYSFS/ 2>/dev/null
}

device_is_not() {
	[[ $(device_identity) != "$1" ]]
}

# The model's object counts, without ICM: mlx4_core keeps some ICM once it has mapped it.
held_objects() {
	local all

	all=$(cxctl objects) && echo "${all%,*icm_pages*}"
}

holds_only() {
	[[ $(held_objects) == "$1" ]]
}

program_has_started() {
	[[ -e $READY || ! -d /proc/$program ]]
}

# A program with objects of each kind, at work until it gets DEVICE_FATAL
start_program() {
	rm -f $READY
	device=$(device_identity)
	RDMAV_ALLOW_DISASSOC_DESTROY=1 passes management-test program_outlives_the_device --long &
	program=$!
	await program_has_started
	[[ -e $READY ]]
}

# The program's mappings must be revoked, and it must be able to destroy all its objects.
program_outlives_the_device() {
	await device_is_not "$device"
	# Without its device, OpenSM spins and fills its log.
	lab-sm stop
	rm $READY
	wait "$program"
}

remove_card() {
	echo 1 >"$CARD/remove"
}

rescan() {
	echo 1 >/sys/bus/pci/rescan
}

device_returns() {
	# Through `on`, or OpenSM would be taken for something that the scenario left.
	on host1 lab-driver resume </dev/null
	equal "$(driver_module)" "$MODULE"
}

card_is_empty() {
	local held kind

	held=$(held_objects)
	for kind in qps cqs srqs mpts multicast_groups open_ports; do
		contains "$held" "\"$kind\": 0"
	done
}
