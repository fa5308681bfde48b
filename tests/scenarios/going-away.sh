#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The device is taken from running programs, and programs from the running device.
# With --ipoib, NVMe over RDMA runs too, from this host to itself.
# timeout: 3600
# shellcheck source=tests/scenarios/lib/storage.sh
. /src/tests/scenarios/lib/storage.sh
# shellcheck source=tests/scenarios/lib/faults.sh
. /src/tests/scenarios/lib/faults.sh

killed_programs_leave_nothing() {
	local before

	before=$(held_objects)
	passes management-test churn_ends_in_sigkill_at_any_moment --long
	wait_until $TIMEOUT holds_only "$before" || equal "$(held_objects)" "$before"
}

# rebind bind|unbind DRIVER DEVICE
rebind() {
	echo "${3##*/}" >"$2/$1"
}

unbind_driver() {
	local devices=(/sys/bus/auxiliary/devices/mlx4_core.ib.*)

	binding=("$(realpath "${devices[0]}/driver")" "${devices[0]}")
	rebind unbind "${binding[@]}"
}

unbind_core() {
	binding=(/sys/bus/pci/drivers/mlx4_core "$CARD")
	rebind unbind "${binding[@]}"
}

bind_again() {
	rebind bind "${binding[@]}"
}

unload() {
	rmmod "$MODULE"
}

load() {
	modprobe "$MODULE"
}

# The driver learns of the death only when it is already on its way out.
unload_from_a_dying_card() {
	cxctl command fail 1 2RST_QP
	unload
	equal "$(cxctl command status)" "struck 2RST_QP"
}

# survives LEAVE RETURN
survives() {
	start_program
	with_storage start_storage_traffic
	"$1"
	program_outlives_the_device
	card_is_empty
	"$2"
	device_returns
	pingpong ibv_rc_pingpong 10 4096 -e
	with_storage storage_is_intact
}

find_card
check "programs that are killed leave nothing in the card" killed_programs_leave_nothing
! has_storage || check "NVMe starts" own_storage_start
! has_auxiliary_bus ||
	check "the driver is unbound under traffic" survives unbind_driver bind_again
check "mlx4_core is unbound under traffic" survives unbind_core bind_again
check "the PCI device is removed under traffic" survives remove_card rescan
check "the module is unloaded under traffic" survives unload load
[[ $DRIVER != ours ]] ||
	check "the card dies during the unloading" survives unload_from_a_dying_card load
! has_storage || check "NVMe stops" own_storage_stop
finish
