#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# `mlx4-rdma use` against a signal half way, and against a second `use`.
# timeout: 1200
# shellcheck source=tests/scenarios/lib/adapter.sh
. /src/tests/scenarios/lib/adapter.sh

TOOL=/src/tools/mlx4-rdma/mlx4-rdma
SLOW_COMMAND_US=500000

is_stopped() {
	[[ $(<"/proc/$1/status") == *"T (stopped)"* ]]
}

# stop_half_way ours|intree: starts a switch as $first, and stops it once the old device has gone.
stop_half_way() {
	trap 'cxctl command delay 0; kill -CONT $first 2>/dev/null || :' EXIT
	cxctl command delay $SLOW_COMMAND_US
	$TOOL use --force "$1" &>/tmp/first &
	first=$!
	await test ! -d $SYSFS
	kill -STOP $first
	cxctl command delay 0
	await is_stopped $first
}

works_on() {
	equal "$(driver_module)" "$1"
	# Through `on`, or OpenSM would be taken for something that the scenario left.
	on host1 lab-driver resume </dev/null
	passes verbs-test rc_send_delivers_every_byte_around_the_mtu_and_a_page
}

signal_half_way() {
	local status=0

	stop_half_way intree
	kill -TERM $first
	kill -CONT $first
	wait $first || status=$?
	works_on mlx4_ib
	contains "$(</tmp/first)" "mlx4_ib now has the card.*SIGTERM arrived.*was finished"
	equal $status 143
}

waits_or_has_ended() {
	[[ -s /tmp/second || ! -d /proc/$1 ]]
}

two_at_once() {
	local second

	lab-driver ours
	stop_half_way intree
	$TOOL use --force ours &>/tmp/second &
	second=$!
	await waits_or_has_ended $second
	kill -CONT $first
	wait $first || die "$(</tmp/first)"
	wait $second || die "$(</tmp/second)"
	contains "$(</tmp/first)" "mlx4_ib now has the card"
	contains "$(</tmp/second)" "^Waiting for another.*mlx4_rdma now has the card"
	works_on mlx4_rdma
}

check "a switch that gets SIGTERM half way is finished" signal_half_way
check "a second switch waits for the first" two_at_once
finish
