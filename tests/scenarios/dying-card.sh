#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The card dies under a program's traffic and the kernel's. Needs --modules. With
# --ipoib, NVMe over RDMA runs too, from this host to itself.
# timeout: 3600
# shellcheck source=tests/scenarios/lib/storage.sh
. /src/tests/scenarios/lib/storage.sh
# shellcheck source=tests/scenarios/lib/faults.sh
. /src/tests/scenarios/lib/faults.sh

KVERBS=/sys/kernel/debug/rdma_kverbs_test
KERNEL_TEST=dead_card_flushes_all_requests
if [[ $DRIVER == ours ]]; then
	KERNEL_TEST=strict_dead_card_behaves_as_its_qps_do_in_error
else
	# mlx4_ib warns when a dead card's QP is drained, as NVMe's are.
	has_storage() {
		false
	}
fi

kernel_test_has_started() {
	reads $KVERBS/awaits_fault Y || [[ ! -d /proc/$kernel_test ]]
}

start_kernel_test() {
	echo $KERNEL_TEST >$KVERBS/run &
	kernel_test=$!
	await kernel_test_has_started
}

kernel_test_passes() {
	wait "$kernel_test"
	equal "$(<$KVERBS/run)" "ok - $KERNEL_TEST"
}

fatal_error() {
	cxctl fatal
}

# by_command fail|stall NAME: any program with a QP will do. It may well fail.
by_command() {
	cxctl command "$1" 1 "$2"
	verbs-test $DEVICE qp_query_returns_what >/dev/null || :
	equal "$(cxctl command status)" "struck $2"
}

pull() {
	cxctl card pull
}

# mlx4_core has tried to start the card again, and has given up.
plug() {
	remove_card
	cxctl card plug
	rescan
}

# all_ends_after FAULT...
all_ends_after() {
	start_program
	start_kernel_test
	with_storage start_storage_traffic
	"$@"
	kernel_test_passes
	program_outlives_the_device
}

stays_out() {
	all_ends_after pull
	with_storage stop_storage_traffic
}

# survives RETURN FAULT...: RETURN brings the card back.
survives() {
	all_ends_after "${@:2}"
	"$1"
	device_returns
	pingpong ibv_rc_pingpong 10 4096 -e
	with_storage storage_is_intact
}

find_card
modprobe rdma_kverbs_test device=$DEVICE || die "the lab needs --modules"
! has_storage || check "NVMe starts" own_storage_start
check "after a fatal error, all ends and the device returns" survives : fatal_error
if full_suite; then
	check "the same after a closing command fails" survives : by_command fail 2RST_QP
	check "the same after a command stalls" survives : by_command stall SW2HW_CQ
	if [[ -e /proc/lockdep ]]; then
		check "all ends when the card is pulled" stays_out
		skip "the card is put back" "lockdep reports mlx4_core on removing a card that it reset"
	else
		check "the same after the card is pulled and put back" survives plug pull
	fi
fi
! has_storage || check "NVMe stops" own_storage_stop
check "the test module unloads" rmmod rdma_kverbs_test
finish
