#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The driver loads without the other one, and leaves even when a program has the device open.
# shellcheck source=tests/scenarios/lib/faults.sh
. /src/tests/scenarios/lib/faults.sh

# Put an empty file in its place.
hide_other_module() {
	: >/tmp/empty
	mount --bind /tmp/empty "$other_module_file"
}

other_module_cannot_load() {
	! modprobe "$OTHER_MODULE" || die "$OTHER_MODULE has loaded"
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
	[[ ! -d /sys/module/$OTHER_MODULE ]]
}

# OpenSM has the device open too.
leaves_under_a_program() {
	start_program
	rmmod "$MODULE"
	program_outlives_the_device
	card_is_empty
}

other_module_file=$(modinfo -n "$OTHER_MODULE") && hide_other_module || exit
check "$OTHER_MODULE cannot be loaded" other_module_cannot_load
check "it loads by modprobe, with all that it needs" loads_by_modprobe
check "it loads by insmod" loads_by_insmod
check "it carries traffic" carries_traffic
check "unloading under a program revokes its mappings" leaves_under_a_program
umount "$other_module_file" || exit
lab-sm stop
finish
