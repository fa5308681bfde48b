#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The driver loads without the other one, and leaves even when a program has the device open.
# shellcheck source=tests/scenarios/lib/faults.sh
. /src/tests/scenarios/lib/faults.sh

# Put an empty file in its place.
hide_rival() {
	: >/tmp/empty
	mount --bind /tmp/empty "$rival_file"
}

rival_cannot_load() {
	! modprobe "$RIVAL" || die "$RIVAL has loaded"
}

loads_by_modprobe() {
	unload_core
	modprobe "$MODULE"
	has_the_card
}

loads_by_insmod() {
	rmmod "$MODULE"
	[[ ! -e $SYSFS ]]
	insmod "$(modinfo -n "$MODULE")"
	has_the_card
}

carries_traffic() {
	lab-sm start
	await port_is ACTIVE
	pingpong ibv_rc_pingpong 10 4096 -e
	[[ ! -d /sys/module/$RIVAL ]]
}

# OpenSM has the device open too.
leaves_under_a_program() {
	start_program
	rmmod "$MODULE"
	program_outlives_the_device
	card_is_empty
}

rival_file=$(modinfo -n "$RIVAL") && hide_rival || exit
check "$RIVAL cannot be loaded" rival_cannot_load
check "it loads by modprobe, with all that it needs" loads_by_modprobe
check "it loads by insmod" loads_by_insmod
check "it carries traffic" carries_traffic
check "unloading under a program revokes its mappings" leaves_under_a_program
umount "$rival_file"
lab-sm stop
finish
