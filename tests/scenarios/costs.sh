#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The firmware commands that set-up takes, as tests/user/bench counts them.
# shellcheck source=tests/scenarios/lib/adapter.sh
. /src/tests/scenarios/lib/adapter.sh

IN_A_ROW=3000
# A port's state, its P_Keys and its vendor's speed are each kept for a second.
ASKED_EACH_SECOND=3
USUAL_SECONDS=45
# mlx4_en reads each port's statistics four times a second, whatever the RDMA driver does.
COMMANDS_IN_POLL=2

# at_most TEST THOUSANDTHS: its commands each time. On a starved machine the run takes
# longer, and so may have the queries of each further second.
at_most() {
	local output used seconds further

	output=$(bench-test --long $DEVICE "$1") || die "$output"
	[[ $output =~ commands.([0-9]+)\.([0-9]{3}) ]]
	used=$((10#${BASH_REMATCH[1]}${BASH_REMATCH[2]}))
	[[ $output =~ polls.([0-9]+) ]]
	used=$((used - 1000 * COMMANDS_IN_POLL * BASH_REMATCH[1] / IN_A_ROW))
	[[ $output =~ seconds.([0-9]+) ]]
	seconds=${BASH_REMATCH[1]}
	further=$((seconds > USUAL_SECONDS ? seconds - USUAL_SECONDS : 0))
	((used <= $2 + 1000 * ASKED_EACH_SECOND * further / IN_A_ROW)) ||
		die "$used thousandths of a command each time, in $seconds s"
}

# On a Pro, mlx4_core queries each QP on its way to RTS.
commands=4
[[ $LAB_ADAPTER != cx3pro ]] || commands=5

lab-sm stop
check "opening and querying takes at most 0.05 commands" at_most setup_open 50
check "an RC QP's life takes at most $commands.1 commands" at_most setup_qp "${commands}100"
link_is Ethernet || on host1 lab-sm start </dev/null
finish
