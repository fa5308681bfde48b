#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# With the rules of udev and rdma-core, the card comes up on our module as it would at a boot.
# rdma-core asks for mlx4_ib by name, so that takes one line for modprobe.
# shellcheck source=tests/scenarios/lib/adapter.sh
. /src/tests/scenarios/lib/adapter.sh

CONFIG=/run/modprobe.d/mlx4_rdma.conf
card=$(realpath "$SYSFS/device")

alias_leads_to_us() {
	local alias

	alias=$(sed -n 's/^MODALIAS=//p' "$card"/mlx4_core.ib.*/uevent)
	contains "$(modprobe --resolve-alias "$alias")" mlx4_rdma
}

# udev renames the device.
has_a_device() {
	compgen -G "$card/infiniband/*" >/dev/null
}

comes_up_by_itself() {
	unload_core
	udevadm trigger --action add "$card"
	await has_a_device
	udevadm settle --timeout $TIMEOUT
	equal "$(driver_module)" mlx4_rdma
	# The rule has run, and came second.
	[[ -d /sys/module/mlx4_ib ]]
}

mkdir -p "${CONFIG%/*}"
echo "softdep mlx4_ib pre: mlx4_rdma" >$CONFIG
/usr/lib/systemd/systemd-udevd 2>/tmp/udevd.log &
await udevadm control --ping 2>/dev/null

check "the card's alias names our module" alias_leads_to_us
check "udev alone brings the card up on our module" comes_up_by_itself

udevadm control --exit
wait
rm $CONFIG
unload_core
finish
