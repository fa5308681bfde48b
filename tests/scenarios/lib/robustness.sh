# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the scenarios that call tests/user/robustness. $SEED and $ENDURE, in seconds,
# override what a test that repeats itself does.
# shellcheck source=tests/scenarios/lib/adapter.sh
. /src/tests/scenarios/lib/adapter.sh

FULL_SECONDS=600
# ICM that the driver may keep pinned for the last destroyed QP: 1.25 MiB
KEPT_ICM_PAGES=320
SAID=/tmp/robustness.$$

card_holds() {
	local now pages='"icm_pages": ([0-9]+)' before

	now=$(cxctl objects)
	[[ $1 =~ $pages ]] && before=${BASH_REMATCH[1]} && [[ $now =~ $pages ]] &&
		((BASH_REMATCH[1] <= before + KEPT_ICM_PAGES)) &&
		[[ ${now/"${BASH_REMATCH[0]}"/\"icm_pages\": $before} == "$1" ]]
}

# leaves_nothing TEST [OPTION...]: it passes, and the card then holds what it held.
leaves_nothing() {
	local before

	before=$(cxctl objects)
	robustness-test --long --seed "${SEED-1}" "${@:2}" $DEVICE "$1" >$SAID
	grep -qx "ok 1 - $1" $SAID
	# On Ethernet, mlx4_en puts its own rules back some time after a link returns.
	wait_until $TIMEOUT card_holds "$before" || equal "$(cxctl objects)" "$before"
}

# survives TEST [OPTION...]: one result, followed by the test's own figures, or its reason to fail.
survives() {
	: >$SAID
	check "${1//_/ }" leaves_nothing "$@"
	sed -n '4,${/^#/p}' $SAID
}

# endures TEST
endures() {
	local seconds=0

	! full_suite || seconds=$FULL_SECONDS
	survives "$1" --seconds "${ENDURE-$seconds}"
}
