#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Loads and unloads leave nothing in the card. The lab watches for kernel warnings; on the
# debug kernel, put checkers after this to look for leaks.
# timeout: 2400
# shellcheck source=tests/scenarios/lib/adapter.sh
. /src/tests/scenarios/lib/adapter.sh

LOADS=20

reloads_leave_nothing() {
	local idle file load

	unload_core
	modprobe mlx4_core
	idle=$(cxctl objects)
	modprobe -a ib_uverbs ib_umad rdma_ucm
	file=$(modinfo -n "$MODULE")
	for ((load = 1; load <= LOADS; load++)); do
		echo "load $load"
		insmod "$file"
		has_the_card
		rmmod "$MODULE"
		equal "$(cxctl objects)" "$idle"
	done

	lab-driver "$DRIVER"
	pingpong ibv_rc_pingpong 10 4096 -e
	lab-driver none
	equal "$(cxctl objects)" "$idle"
}

check "$LOADS loads and unloads, and one with traffic, leave nothing alive" reloads_leave_nothing
finish
