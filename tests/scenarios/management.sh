#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Counters, traps and port events, on one host. Both its ports are cabled to the switch,
# and OpenSM runs on port 1, so port 2 stands for a remote node.
# shellcheck source=tests/scenarios/lib/adapter.sh
. /src/tests/scenarios/lib/adapter.sh

SM_LOG=/var/log/opensm.log
EVENTS=/tmp/events
# What traffic_between_the_ports sends. Data counts in words, from the LRH to the ICRC.
PACKETS_OUT=30
PACKETS_BACK=20
PACKET_WORDS=$(((8 + 12 + 8 + 1024 + 4) / 4))
# A busy machine causes timeouts at any time, and any error flushes work.
INCIDENTAL='_(wrfe|to|dup|oos)$'

lid_of() {
	echo $(($(<"$SYSFS/ports/$1/lid")))
}

declare -A SYSFS_NAME=([XmitPkts]=xmit_packets [XmitData]=xmit_data [RcvPkts]=rcv_packets
	[RcvData]=rcv_data)

# read_traffic ARRAY: port 2's counters from sysfs, which sends no packet to get them.
read_traffic() {
	local -n values=$1
	local name

	for name in "${!SYSFS_NAME[@]}"; do
		# shellcheck disable=SC2034 # the caller's
		values["$name"]=$(<"$SYSFS/ports/2/counters/port_${SYSFS_NAME[$name]}")
	done
}

# Not port 1: that may still be sending itself the trap for the manager's end.
sysfs_counts_known_traffic_exactly() {
	local -A before after

	read_traffic before
	passes management-test traffic_between_the_ports
	read_traffic after
	equal $((after[RcvPkts] - before[RcvPkts])) $PACKETS_OUT
	equal $((after[RcvData] - before[RcvData])) $((PACKETS_OUT * PACKET_WORDS))
	equal $((after[XmitPkts] - before[XmitPkts])) $PACKETS_BACK
	equal $((after[XmitData] - before[XmitData])) $((PACKETS_BACK * PACKET_WORDS))
}

# perfquery_agrees OPTION...: its own packets count, so it must lie between two readings.
perfquery_agrees() {
	local -A before after
	local name text

	read_traffic before
	text=$(perfquery "$@" "$(lid_of 2)" 2)
	read_traffic after
	for name in "${!SYSFS_NAME[@]}"; do
		contains "$text" "Port$name:\.+([0-9]+)"
		at_least "perfquery's $name" "${BASH_REMATCH[1]}" "${before[$name]}"
		at_least "sysfs's $name" "${after[$name]}" "${BASH_REMATCH[1]}"
	done
}

perfquery_resets() {
	local -A after
	local mad_words=$(((8 + 12 + 8 + 256 + 4) / 4))

	passes management-test traffic_between_the_ports
	perfquery -x -R -P 1 "$(lid_of 2)" 2
	read_traffic after
	# Only the answer is left.
	equal "${after[RcvPkts]} ${after[RcvData]}" "0 0"
	equal "${after[XmitPkts]} ${after[XmitData]}" "1 $mad_words"
}

each_counter_file_is_a_number() {
	local file value files=("$SYSFS"/ports/[12]/counters/* "$SYSFS"/hw_counters/*)

	# A ConnectX-2 has diagnostic counters only for the whole card.
	if [[ $LAB_ADAPTER == cx2 ]]; then
		[[ ! -e $SYSFS/ports/1/hw_counters/rq_num_lle ]]
	else
		files+=("$SYSFS"/ports/[12]/hw_counters/*)
	fi
	for file in "${files[@]}"; do
		read -r value <"$file"
		contains "$file $value" " [0-9]+$"
	done
}

# diagnostics: a line for each hw_counters file, with its path and value.
diagnostics() {
	local file value

	for file in "$SYSFS"/{,ports/?/}hw_counters/*num_*; do
		[[ -e $file ]] || continue
		read -r value <"$file"
		echo "${file#"$SYSFS"/} $value"
	done
}

# moves VERBS-TEST COUNTER...: the test, on port 1, raises those counters and no other.
moves() {
	local before path name expected moved=

	before=$'\n'$(diagnostics)$'\n'
	passes verbs-test "$1"
	while read -r; do
		path=${REPLY% *}
		if [[ $before != *$'\n'$REPLY$'\n'* ]] &&
			[[ ! $path =~ $INCIDENTAL || " ${*:2} " == *" ${path##*/} "* ]]; then
			moved+=$path$'\n'
		fi
	done < <(diagnostics)

	expected=$(for name in "${@:2}"; do
		echo "hw_counters/$name"
		[[ $LAB_ADAPTER == cx2 || $name == @(num_cqovf|rq_num_u[cd]sdprd) ]] ||
			echo "ports/1/hw_counters/$name"
	done | sort)
	equal "$(sort <<<"${moved%$'\n'}")" "$expected"
}

# notices REGEX: how many that OpenSM has logged match.
notices() {
	grep -Ec "$1" $SM_LOG || :
}

notices_exceed() {
	(($(notices "$1") > $2))
}

# brings_notice REGEX COMMAND...
brings_notice() {
	local before

	before=$(notices "$1")
	"${@:2}"
	await notices_exceed "$1" "$before"
}

describe_node() {
	echo -n "$1" >$SYSFS/node_desc
}

node_description_reaches_smpquery_and_opensm() {
	local lid text="a card with a new name"

	lid=$(lid_of 2)
	trap 'describe_node "$HOSTNAME"' EXIT
	brings_notice "Informational Notice.* from LID $lid,.* ChangeFlags 0x0001" \
		describe_node "$text"
	equal "$(<$SYSFS/node_desc)" "$text"
	contains "$(smpquery -D nodedesc 0)" "\.$text$"
	contains "$(smpquery nodedesc "$lid")" "\.$text$"
}

# Holding this file open sets the port's IsSM bit.
claim_port_2() {
	exec {claim}<>/dev/infiniband/issm1
}

release_port_2() {
	exec {claim}>&-
}

capability_change_reaches_smpquery_and_opensm() {
	local lid plain claimed claim notice is_sm=2

	lid=$(lid_of 2)
	plain=$(<$SYSFS/ports/2/cap_mask)
	printf -v claimed 0x%08x $((plain | is_sm))
	[[ $claimed != "$plain" ]]
	notice="Informational Notice.* from LID $lid,.* new CapabilityMask"

	brings_notice "$notice $claimed" claim_port_2
	equal "$(<$SYSFS/ports/2/cap_mask)" "$claimed"
	contains "$(smpquery portinfo "$lid" 2)" "IsSM"$'\n'
	brings_notice "$notice $plain" release_port_2
	equal "$(<$SYSFS/ports/2/cap_mask)" "$plain"
}

# A port raises a security trap only when no other is pending, so keep on offending.
offence_is_noticed() {
	passes management-test "traffic_with_a_bad_$1_on_port_2"
	wait_until 1 notices_exceed "${@:2}"
}

# bad_key_reaches_opensm pkey|qkey REGEX
bad_key_reaches_opensm() {
	local notice

	notice="Security Notice.* from LID $(lid_of 2),.*$2"
	await offence_is_noticed "$1" "$notice" "$(notices "$notice")"
}

# cable PORT
cable() {
	local port=$SYSFS/ports/$1

	: >$EVENTS
	stdbuf -oL ibv_asyncwatch -d $DEVICE >>$EVENTS &
	# shellcheck disable=SC2064 # both are known now
	trap "kill $!; cxctl cable $1 plug" EXIT
	await grep -q "async event FD" $EVENTS

	cxctl cable "$1" pull
	await grep -q "IBV_EVENT_PORT_ERR .*, port $1" $EVENTS
	port_is DOWN "$1"
	contains "$(<"$port/phys_state")" Polling
	port_is ACTIVE $((3 - $1))

	cxctl cable "$1" plug
	# With its own link down, OpenSM would only look again at its next sweep.
	kill -HUP "$(</run/lab/opensm.pid)"
	await grep -q "IBV_EVENT_PORT_ACTIVE .*, port $1" $EVENTS
	port_is ACTIVE "$1"
	contains "$(<"$port/phys_state")" LinkUp
	equal "$(grep -c "IBV_EVENT_PORT_ERR" $EVENTS)" 1
	passes management-test traffic_between_the_ports
}

fabric() {
	cat "$SYSFS"/node_desc "$SYSFS"/ports/[12]/{state,lid,sm_lid,cap_mask,gids/[01],pkeys/[012]}
}

fabric_is() {
	[[ $(fabric) == "$1" ]]
}

await port_is ACTIVE 2
as_found=$(fabric) || die "cannot read the ports' attributes"

check "each counter file is a number" each_counter_file_is_a_number
check "RNR moves its counters" moves retry_after_rnr_ends_at_its_limit \
	rq_num_rnr sq_num_rnr sq_num_rree
check "a remote access error moves its counters" moves protection_refuses_a_remote_write \
	rq_num_rae sq_num_rae
if full_suite; then
	check "silence moves its counters" moves \
		retry_after_silence_ends_at_its_limit_and_flushes_the_rest sq_num_tree sq_num_wrfe
	check "a local protection error moves its counter" moves \
		protection_refuses_the_source_of_a_send sq_num_lpe
	check "an overlong send moves its counters" moves \
		protection_stops_an_overlong_rc_send_at_the_end_of_the_receive rq_num_lle sq_num_rire
	check "a dropped datagram moves its counter" moves ud_send_without_a_receive_is_dropped \
		rq_num_udsdprd
	# mlx4_ib does not show this counter.
	[[ $DRIVER != ours ]] || check "a dropped UC message moves its counter" moves \
		uc_send_without_a_receive_is_dropped rq_num_ucsdprd
	check "a CQ overrun moves its counter" moves \
		cq_overrun_fails_the_cq_and_its_qp_and_nothing_else num_cqovf
fi

# OpenSM would add packets of its own, and undo the changes.
lab-sm stop
check "sysfs counts known traffic exactly" sysfs_counts_known_traffic_exactly
check "perfquery agrees, from across the switch" perfquery_agrees -P 1
check "perfquery agrees on the wide counters, from the port itself" perfquery_agrees -x -P 2
check "perfquery resets the counters" perfquery_resets
prefixes=(change_)
[[ $DRIVER != ours ]] || prefixes+=(strict_)
[[ $LAB_ADAPTER == cx2 ]] || prefixes+=(strict_change_of_prefix)
tests=$(management-test --list $DEVICE "${prefixes[@]}") || exit
[[ $tests ]] || die "management-test lists no test"
for test in $tests; do
	check "${test//_/ }" passes management-test "$test"
done
# shellcheck disable=SC2119 # OpenSM needs no option
restart_sm

check "a new node description reaches smpquery and OpenSM" \
	node_description_reaches_smpquery_and_opensm
check "a capability change reaches smpquery and OpenSM" \
	capability_change_reaches_smpquery_and_opensm
check "a bad Q_Key reaches OpenSM" bad_key_reaches_opensm qkey "Q_Key 0x1badcaff"
check "a bad P_Key reaches OpenSM" bad_key_reaches_opensm pkey "P_Key 0x8123"
check "pulling and plugging cable 2 gives events and fresh queries" cable 2
check "pulling and plugging cable 1 gives events and fresh queries" cable 1
check "the fabric is as it was" await fabric_is "$as_found"
finish
