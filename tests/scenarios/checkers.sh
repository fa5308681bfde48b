#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The debug or lockdep kernel's verdict on all that ran before. Put it last in a boot.
#
# Four reports are not about this driver, and each would switch its checker off for the rest
# of the boot. Tests on these kernels must not trigger them:
# - DMA debugging reports "overlapping mappings" when a process pins a page twice, as verbs
#   allows. The scenario exhaustion has to, and so runs only on Debian's kernel.
# - Lockdep reports mlx4_core when a card that it has reset is removed. dying-card therefore
#   puts a pulled card back only on Debian's kernels.
# - Lockdep reports ib_uverbs when it revokes a mapping, if any process has forked with one.
#   In one boot, either close the device before each fork, or before the device is removed.
# - Lockdep reports ib_uverbs when a QP from ibv_open_qp() joins or leaves a multicast group.
# shellcheck source=tests/scenarios/lib/common.sh
. /src/tests/scenarios/lib/common.sh

KMEMLEAK=/sys/kernel/debug/kmemleak

no_leak() {
	# kmemleak ignores an object younger than 5 s, or that changed since the last scan.
	nap 5
	echo scan >$KMEMLEAK
	echo scan >$KMEMLEAK
	prints_nothing cat $KMEMLEAK
}

# For scripts/coverage. gcov keeps the counts of modules that have gone.
save_coverage() {
	local built=(/sys/kernel/debug/gcov/build/modules/*) out=/share/$HOSTNAME/gcov

	rm -rf "$out"
	mkdir -p "$out"
	cp -rL "${built[0]}"/* "$out"
	cd "${built[0]#*/gcov}"/drivers/infiniband/hw/mlx4_rdma || return
	shopt -s globstar
	sha256sum -- **/*.[ch] >"$out/sums"
}

vf_passes() {
	local said

	said=$(on "$1" bash "$0" </dev/null)
	[[ $said == *"1.."[1-9] && $said != *"not ok"* ]] || die "$said"
}

[[ -z $LAB_SHARE ]] || check "gcov's counts are saved" save_coverage
check "lockdep is still on" contains "$(</proc/lockdep_stats)" "debug_locks: +1"
[[ $LAB_KERNEL != debug ]] || check "kmemleak finds no leak" no_leak
in_vf || ((!${LAB_VFS-0})) || check "the same holds in the first VF's guest" vf_passes vf1
finish
