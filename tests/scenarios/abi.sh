#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The user ABI follows the card and mlx4_core's parameters, and traffic flows with each.
# shellcheck source=tests/scenarios/lib/adapter.sh
. /src/tests/scenarios/lib/adapter.sh

abi_is() {
	equal "$(</sys/class/infiniband_verbs/uverbs0/abi_version)" "$1"
}

reload_with() {
	unload_core
	modprobe mlx4_core "$@"
	lab-driver "$DRIVER"
}

narrow_entries_speak_v3() {
	reload_with enable_64b_cqe_eqe=0
	abi_is 3
	pingpong ibv_rc_pingpong 20 4096 -e
}

works_without_msi_x() {
	reload_with msi_x=0
	[[ ! -e $SYSFS/device/msi_irqs ]]
	raises 1 interrupts 1 pingpong ibv_rc_pingpong 20 4096 -e
}

# leaves_alone COUNTER COMMAND...
leaves_alone() {
	local before

	before=$(counter 1 "$1")
	"${@:2}"
	equal "$1 $(counter 1 "$1")" "$1 $before"
}

check "RESET to RESET takes no firmware command" \
	leaves_alone command.2RST_QP passes verbs-test qp_goes_from_reset_to_reset
check "without its BlueFlame page the library rings doorbells" leaves_alone blueflame_sends \
	passes verbs-test blueflame_that_cannot_be_mapped_gives_way_to_doorbells
if ! adapter_has 64b_cqe || [[ $(</proc/cmdline) == *enable_64b_cqe_eqe=0* ]]; then
	check "32-byte entries give ABI 3" abi_is 3
else
	check "64-byte entries give ABI 4" abi_is 4
	check "enable_64b_cqe_eqe=0 gives ABI 3, and traffic flows" narrow_entries_speak_v3
fi
# One reload serves both.
cxctl blueflame off
check "with msi_x=0, traffic and events flow" works_without_msi_x
check "a card without BlueFlame offers no such page, and doorbells serve" \
	leaves_alone blueflame_sends passes verbs-test mmap_gives_the_doorbell_and_blueflame_pages_again
check "mlx4-direct rings doorbells there too" passes direct-test no_blueflame_leaves_doorbells
cxctl blueflame on
# The next scenario gets mlx4_core with the boot's parameters.
unload_core
finish
