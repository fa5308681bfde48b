#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The ICM that the driver keeps after a large MR.
# timeout: 900
# shellcheck source=tests/scenarios/lib/adapter.sh
. /src/tests/scenarios/lib/adapter.sh

leaves_nothing_at_unload() {
	local before

	lab-driver none
	before=$(objects 1 icm_pages)
	load_driver
	passes management-test mr_pin_spares_a_loop_the_mapping_of_icm
	lab-driver none
	equal "$(objects 1 icm_pages)" "$before"
	load_driver
}

check "a large MR again and again maps no ICM" \
	passes management-test mr_pin_spares_a_loop_the_mapping_of_icm
check "a failed registration frees that ICM" \
	passes management-test mr_pin_leaks_nothing_when_a_command_fails
check "an MR with a bound MW is refused by one command" \
	passes management-test mr_pin_does_not_take_an_mr_with_a_bound_mw
check "that ICM is unmapped after a time" passes management-test mr_pin_expires --long
check "and at once when MTTs run out" \
	passes management-test mr_pin_gives_way_when_mtts_run_out --long
check "and when the driver is unloaded" leaves_nothing_at_unload
finish
