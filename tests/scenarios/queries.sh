#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The driver's port cache must save commands, and hide no change.
# shellcheck source=tests/scenarios/lib/adapter.sh
. /src/tests/scenarios/lib/adapter.sh

PORTS=2
MOST_QUERIES_IN_PROBE=40

# The way from Down to Initialize brings no event.
plugged_cable_shows_without_a_manager() {
	local before

	cxctl cable 2 pull
	await port_is DOWN 2
	before=$(counter 1 command.MAD_IFC)
	port_is DOWN 2
	at_least "queries of a port that is down" $(($(counter 1 command.MAD_IFC) - before)) 1
	cxctl cable 2 plug
	await port_is INIT 2
}

probe_reads_each_block_once() {
	local before after used

	rmmod "$MODULE"
	before=$(counter 1 command.MAD_IFC)
	modprobe "$MODULE"
	after=$(counter 1 command.MAD_IFC)
	used=$((after - before))
	((used <= PORTS * MOST_QUERIES_IN_PROBE)) || die "probe has used $used MAD_IFC commands"
}

lab-sm stop
check "a cable that is plugged in shows with no subnet manager" plugged_cable_shows_without_a_manager
check "probe asks at most $MOST_QUERIES_IN_PROBE times for each port" probe_reads_each_block_once
finish
