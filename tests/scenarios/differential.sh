#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# timeout: 3000
# Verbs with loose values must end alike under mlx4_ib and under ours, and hand the card
# the same bits. $SEED is the first seed, and $ROUNDS the number of seeds.
# Both ports must have the same link layer.
# shellcheck source=tests/scenarios/lib/equivalence.sh
. /src/tests/scenarios/lib/equivalence.sh

# Enough seeds for each QP attribute to be loose in each QP type and transition that takes it
FULL_ROUNDS=20
# mlx4_ib passes these on to the card. differences.toml names the inputs.
VIOLATIONS=(bad_context illegal_transition)

[[ ${SUITE-} != full ]] || : "${ROUNDS:=$FULL_ROUNDS}"
: "${SEED:=1}" "${ROUNDS:=1}"
[[ $DRIVER == ours ]] || die "this scenario compares ours with mlx4_ib, not $DRIVER"
[[ $SEED =~ ^(0|[1-9][0-9]{0,8})$ && $ROUNDS =~ ^[1-9][0-9]{0,3}$ ]] ||
	die "SEED is a number below 10^9 and ROUNDS from 1 to 9999, not '$SEED' and '$ROUNDS'"
mapfile -t seeds < <(seq "$SEED" $((SEED + ROUNDS - 1)))

change_neighbours() {
	{
		neighbours "$1" port1 10.11 fd00:11
		neighbours "$1" port2 10.12 fd00:12
	} | ip -batch -
}

# record DRIVER: from a fresh load, and with no subnet manager to change the ports.
record() {
	local seed

	LAB_SM=0 lab-driver "$1"
	for seed in "${seeds[@]}"; do
		traced differential-script "$seed" >"$OUT/$1-$seed.jsonl"
	done
}

each_violation() {
	local name

	for name in "${VIOLATIONS[@]}"; do
		cxctl "$1" "$name"
	done
}

compare() {
	python3 -B "$TOOLS/differential.py" "${options[@]}" "$@"
}

# mlx4_ib's recording stands in for a driver that lets rnr_retry spill into retry_cnt,
# and is edited to refuse one call.
faults_are_caught() {
	local reference=$OUT/intree-$SEED.jsonl injected=/tmp/injected.jsonl output status=0

	sed -n '/"step:modify_qp..rnr_retry..0"/,/"step:modify_qp..min_rnr_timer..0"/p' \
		"$reference" >/tmp/excerpt.jsonl
	sed '/rnr_retry=0xff"/,/reply:MODIFY_QP/s/reply:MODIFY_QP:0:/reply:MODIFY_QP:22:/' \
		/tmp/excerpt.jsonl >$injected
	output=$(compare --step modify_qp/rnr_retry /tmp/excerpt.jsonl $injected) || status=$?
	equal $status 1
	contains "$output" "rnr_retry=0xa: [A-Z2]+_QP: retry is 0x1, in the reference 0x0"
	contains "$output" "rnr_retry=0xff: reply to MODIFY_QP: outcome is refused \(22\)"
}

[[ $link != ethernet ]] || check "the ports get neighbours" change_neighbours replace
each_violation expect
check "the script runs under mlx4_ib" record intree
check "mlx4_ib has caused the expected violations" each_violation expected
check "the script runs under ours" record ours
[[ $link != ethernet ]] || check "the neighbours go" change_neighbours delete

for seed in "${seeds[@]}"; do
	check "nothing differs but what is listed, with SEED=$seed" \
		compare "$OUT/intree-$seed.jsonl" "$OUT/ours-$seed.jsonl"
done
check "an injected refusal and a spilt bit are caught" faults_are_caught
[[ -n ${LAB_SHARE-} ]] || rm -f "$OUT"/{intree,ours}-*.jsonl
check "port 1 comes back" on host1 lab-driver resume
finish
