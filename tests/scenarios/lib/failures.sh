# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the scenarios that run tests/user/fault_inject.
# shellcheck source=tests/scenarios/lib/roce.sh
. /src/tests/scenarios/lib/roce.sh

export RDMAV_ALLOW_DISASSOC_DESTROY=1
status=0

# run_failures LABEL ARG...: the label goes before each test's name.
run_failures() {
	failure-test "$DEVICE" "${@:2}" | sed -uE "s,^(not )?ok [0-9]+ - ,&${1:+$1: }," || status=1
}

# sweep_verbs PREFIX
sweep_verbs() {
	local options=()

	link_is InfiniBand || (($(</sys/module/mlx4_core/parameters/log_num_mgm_entry_size) <= 0)) ||
		options=(--exclude "$1in_create_flow")
	run_failures "" "${options[@]}" "$1"
	link_is Ethernet || return 0

	# A connection also takes an entry for its VLAN.
	# shellcheck disable=SC2119 # its options are for other scenarios
	vlan_up >/dev/null
	run_failures vlan --gid-index "$(own_gid_index v1/ipv4/vlan)" "$1on_the_way_to_rtr"
	vlan_down || status=1
}

modprobe rdma_ledger || die "cannot load rdma_ledger; the lab needs --modules"
trap 'rmmod rdma_ledger' EXIT
link_is Ethernet || await port_is ACTIVE 2
# The subnet manager's commands would be taken for the verb's.
lab-sm stop
