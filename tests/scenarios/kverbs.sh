#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# tests/kmod/kverbs. The strict_ tests ask for what mlx4_ib does not do.
# shellcheck source=tests/scenarios/lib/common.sh
. /src/tests/scenarios/lib/common.sh

MODULE=rdma_kverbs_test
FILES=/sys/kernel/debug/$MODULE

modprobe $MODULE device=$DEVICE || die "cannot load $MODULE; the lab needs --modules"
mapfile -t names <$FILES/tests
((${#names[@]})) || die "$MODULE lists no test"
for name in "${names[@]}"; do
	[[ $DRIVER == ours || $name != strict_* ]] || continue
	echo "$name" >$FILES/run || die "cannot run $name"
	result=$(<$FILES/run)
	echo "${result/ok - /ok $((++results)) - }"
done
check "the module unloads" rmmod $MODULE
finish
