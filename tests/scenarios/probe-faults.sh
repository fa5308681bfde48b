#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Faults during probe that leave the card usable, on two InfiniBand ports. The device
# must appear in spite of each.
# shellcheck source=tests/scenarios/lib/adapter.sh
. /src/tests/scenarios/lib/adapter.sh

# The SM is not started, so port 1 stops at INIT.
driver_loads() {
	LAB_SM=0 lab-driver "$DRIVER"
	equal "$(driver_module)" "$MODULE"
}

# loads_when_command_fails N NAME
loads_when_command_fails() {
	lab-driver none
	trap 'cxctl command clear' EXIT
	cxctl command fail "$1" 0x01 "$2"
	driver_loads
	# mlx4_ib sends no QUERY_IF_STAT while it loads.
	[[ $DRIVER/$2 == intree/QUERY_IF_STAT ]] || equal "$(cxctl command status)" "struck $2"
}

loads_without_a_counter() {
	loads_when_command_fails 1 QUERY_IF_STAT
	has_the_card
}

# 0x0c is "unsupported method or attribute".
loads_with_a_mad_status() {
	lab-driver none
	trap 'cxctl mad status 0' EXIT
	cxctl mad status 0x0c
	driver_loads
	equal "$(<$SYSFS/node_guid)" "$node_guid"
}

carries_traffic() {
	# shellcheck disable=SC2119 # OpenSM needs no option
	restart_sm
	await port_is ACTIVE
	pingpong ibv_rc_pingpong 10 4096 -e
}

node_guid=$(<$SYSFS/node_guid)
check "the device appears when the second INIT_PORT fails" loads_when_command_fails 2 INIT_PORT
check "the device appears when QUERY_IF_STAT fails" loads_without_a_counter
check "the device appears when SMP Gets have a MAD status" loads_with_a_mad_status
check "port 1 then comes up, and RC traffic passes" carries_traffic
finish
