#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each firmware command of each verb fails in turn, and in the full suite each of probe's.
# timeout: 3600
# shellcheck source=tests/scenarios/lib/failures.sh
. /src/tests/scenarios/lib/failures.sh

REFUSED=10.99.0.1
WITNESS=10.99.0.2

gid_is_refused_then_taken() {
	local output

	cxctl command fail 1 SET_PORT
	ip address add $REFUSED/32 dev port1
	# The core works through the changes in order.
	ip address add $WITNESS/32 dev port1
	await gid_index v1 $WITNESS
	cxctl command clear
	fails gid_index v1 $REFUSED

	ip address delete $REFUSED/32 dev port1
	ip address add $REFUSED/32 dev port1
	await gid_index v1 $REFUSED
	output=$(verbs-test --gid-index "$(gid_index v1 $REFUSED)" "$DEVICE" rc_send_delivers) ||
		die "$output"
	[[ $output != *"# SKIP"* ]] || die "$output"
	ip address flush dev port1 to 10.99.0.0/24
}

sweep_verbs command_
if link_is Ethernet; then
	check "a GID that the card refuses is not offered" gid_is_refused_then_taken
	finish
fi
if full_suite; then
	run_failures "" probe_with_a_failed_command
	lab-driver none
elif link_is InfiniBand; then
	on host1 lab-sm start </dev/null
fi
((status == 0))
