#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The driver's KUnit cases. modprobe succeeds whatever they find, so read their KTAP.
# shellcheck source=tests/scenarios/lib/common.sh
. /src/tests/scenarios/lib/common.sh

MODULE=mlx4_rdma_kunit
# Suites are not indented, their cases by four, a case's parameters by more.
CASE='^    (ok|not ok) [0-9]+ (.*)'

modprobe $MODULE || die "cannot load $MODULE"
for file in /sys/kernel/debug/kunit/*/results; do
	suite=${file%/results}
	notes=
	while IFS= read -r line; do
		if [[ $line =~ $CASE ]]; then
			echo "${BASH_REMATCH[1]} $((++results)) - ${suite##*/}: ${BASH_REMATCH[2]}"
			[[ ${BASH_REMATCH[1]} == ok ]] || echo -n "$notes"
			notes=
		else
			notes+="# $line"$'\n'
		fi
	done <"$file"
done

((results)) || die "no KUnit case ran"
check "every case in the sources ran" equal $results \
	"$(grep -rhE --include='*_test.c' '^\s*KUNIT_CASE\w*\(' /src/drivers /src/tests | wc -l)"
check "the module unloads" modprobe -r $MODULE
finish
