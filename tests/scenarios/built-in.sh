#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The driver as part of the kernel image: it has the card from the boot on.
# shellcheck source=tests/scenarios/lib/common.sh
. /src/tests/scenarios/lib/common.sh

is_in_the_image() {
	grep -q '/mlx4_rdma\.ko$' "/lib/modules/$(uname -r)/modules.builtin"
	finds_nothing '^mlx4' /proc/modules
}

has_the_card() {
	contains "$(readlink /sys/bus/auxiliary/devices/mlx4_core.ib.0/driver)" '\.rdma$'
	[[ -d $SYSFS ]]
}

carries_traffic() {
	modprobe ib_umad
	lab-driver resume
	contains "$(client_server 18515 timeout 120 ibv_rc_pingpong -d "$DEVICE" -c -n 50)" \
		$'\n'"409600 bytes in"
}

check "the driver is in the kernel image" is_in_the_image
check "the driver has the card without being loaded" has_the_card
check "ibv_rc_pingpong runs" carries_traffic
finish
