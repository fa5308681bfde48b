#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each allocation of each verb fails in turn, and then of probe. It needs the debug kernel.
# timeout: 7200
# shellcheck source=tests/scenarios/lib/failures.sh
. /src/tests/scenarios/lib/failures.sh

SLAB=/sys/kernel/debug/failslab
PAGES=/sys/kernel/debug/fail_page_alloc
# The injector's and the allocator's own frames, and a caller or two
NEAR_FRAMES=6

# spare FUNCTION: of ib_uverbs. Its allocations do not fail.
spare() {
	local start end

	{
		read -r start _
		read -r end _
	} < <(grep -F "[ib_uverbs]" /proc/kallsyms | sort | grep -A1 "[Tt] $1"$'\t')
	[[ $end ]] || die "ib_uverbs has no $1"
	echo "0x$start" >$SLAB/reject-start
	echo "0x$end" >$SLAB/reject-end
}

# Registering makes thousands of sysfs files, and each round of probe takes seconds.
only_near_the_driver() {
	local file start bytes

	read -r _ bytes _ _ _ start _ < <(grep "^mlx4_rdma " /proc/modules)
	for file in $SLAB $PAGES; do
		echo "$start" >"$file/require-start"
		printf '%#x\n' $((start + bytes)) >"$file/require-end"
	done
}

everywhere_again() {
	echo 0 | tee {$SLAB,$PAGES}/{require-start,reject-start,reject-end} >/dev/null
	echo 0xffffffffffffffff | tee {$SLAB,$PAGES}/require-end >/dev/null
}

echo 0 | tee {$SLAB,$PAGES}/{verbose,ignore-gfp-wait} $PAGES/{min-order,ignore-gfp-highmem} \
	>/dev/null || die "this kernel cannot fail allocations"
echo $NEAR_FRAMES | tee {$SLAB,$PAGES}/stacktrace-depth >/dev/null
# When the first of its two arrays is refused, it leaks the second.
spare flow_resources_alloc
sweep_verbs allocation_
only_near_the_driver
run_failures "" probe_with_a_failed_allocation
everywhere_again
lab-driver none
((status == 0))
