#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What an operator sees through rdma and the tracepoints. Needs --modules.
# shellcheck source=tests/scenarios/lib/adapter.sh
. /src/tests/scenarios/lib/adapter.sh

TRACING=/sys/kernel/debug/tracing
KVERBS=/sys/kernel/debug/rdma_kverbs_test

# That test fails one send by its key, and so has a send and a receive flushed.
kernels_errors_are_traced() {
	local errors start="device=$DEVICE qpn=[0-9]+ cqn=[0-9]+"

	modprobe rdma_kverbs_test device=$DEVICE
	: >$TRACING/trace
	echo 1 >$TRACING/events/mlx4_rdma/mlx4_rdma_error_completion/enable
	echo send_error_flushes_both_queues_of_rc >$KVERBS/run
	echo 0 >$TRACING/events/mlx4_rdma/enable
	rmmod rdma_kverbs_test
	errors=$(sed -nE "s/.*error_completion: $start queue=(\w+) status=(\w+) .*/\1 \2,/p" \
		$TRACING/trace | tr -d '\n')
	equal "$errors" "send LOC_PROT_ERR,send WR_FLUSH_ERR,recv WR_FLUSH_ERR,"
}

# Its packets would be counted too.
link_is Ethernet || await port_is ACTIVE 2
lab-sm stop
prefixes=(statistic_ resource_ trace_)
! link_is Ethernet || prefixes+=(ethernet_resource_)
tests=$(management-test --list $DEVICE "${prefixes[@]}") || exit
[[ $tests ]] || die "management-test lists no test"
for test in $tests; do
	if [[ $test == resource_shows_an_srq && $(</proc/sys/kernel/osrelease) == 6.1.* ]]; then
		skip "${test//_/ }" "Linux 6.1 asks no driver about an SRQ"
	else
		check "${test//_/ }" passes management-test "$test"
	fi
done
check "error completions of the kernel's are traced" kernels_errors_are_traced
link_is Ethernet || on host1 lab-sm start </dev/null
finish
