#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The driver's files that released-names lists are there. For a ConnectX-3 or a Pro.
# shellcheck source=tests/scenarios/lib/common.sh
. /src/tests/scenarios/lib/common.sh

NAMES=/src/tests/host/lab/released-names

# all_in DIRECTORY KIND
all_in() {
	local kind names name count=0

	while IFS=$'\t' read -r kind names; do
		[[ $kind == "$2" ]] || continue
		for name in $names; do
			[[ -e $1/$name ]] || die "$1/$name has gone"
			count=$((count + 1))
		done
	done <$NAMES
	((count)) || die "$NAMES has no $2"
}

check "the device's files are there" all_in $SYSFS "device file"
check "the device's counters are there" all_in $SYSFS/hw_counters "device counter"
check "a port's counters are there" all_in $SYSFS/ports/1/hw_counters "port counter"
check "the tracepoints are there" all_in /sys/kernel/debug/tracing/events/mlx4_rdma tracepoint
finish
