#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# mlx4-direct: each of its calls, its WQEs against the provider's, and its example.
# timeout: 1800
# shellcheck source=tests/scenarios/lib/direct.sh
. /src/tests/scenarios/lib/direct.sh

# One line for each WQE of a marked QP. The HCA reads neither the QPN in a WQE that it fetches,
# nor a datagram's VLAN and MAC on InfiniBand, and the provider leaves old bytes in both.
# shellcheck disable=SC2016
WQES='
def blank($from; $to): .[:2 * $from] + "-" + .[2 * $to:];
foreach inputs as $line ([]; if $line.event == "mark" then $line.text / "-" else . end;
	. as [$who, $kind, $qp] | $line | select(.qp and "\(.qp)" == $qp) |
	select(.event == "receive_wqe" or (.event == "wqe" and $kind != "srq")) |
	if .event == "wqe" and $kind == "ud" then .wqe |= blank(56; $unread_to) else . end |
	if .by == "doorbell" then .wqe |= blank(4; 7) else . end |
	"\($who) \($kind) \(.event) \(.index) \(.by) \(.wqe)")'

wqes_equal_the_providers() {
	local kind unread_to=64

	# Without a VLAN, the tag is unread on Ethernet too.
	! link_is Ethernet || unread_to=58
	cxctl trace start
	passes direct-test trace_has_the_same_requests_twice
	cxctl trace stop
	cxctl trace dump | jq -nr --argjson unread_to $unread_to "$WQES" >/tmp/wqes
	for kind in {rc,uc,ud}" wqe .* "{doorbell,blueflame} {rc,uc,ud,srq}" receive_wqe"; do
		at_least "$kind" "$(grep -c "^library $kind" /tmp/wqes)" 5
	done
	diff <(sed -n 's/^provider //p' /tmp/wqes | sort -s -k1,2) \
		<(sed -n 's/^library //p' /tmp/wqes | sort -s -k1,2)
}

netdevs_use_blueflame() {
	local netdev

	for netdev in "$SYSFS"/device/net/port?; do
		[[ ! -e $netdev ]] || ethtool --set-priv-flags "${netdev##*/}" blueflame "$1"
	done
}

# The model counts BlueFlame sends for the whole card, and mlx4_en makes some too.
alone_on_blueflame() {
	trap 'netdevs_use_blueflame on' EXIT
	netdevs_use_blueflame off
	"$@"
}

long=()
! full_suite || long=(--long)
for group in send recv poll take order; do
	check "the tests $group" all_pass "${long[@]}" ${group}_
done
check "the tests blueflame" alone_on_blueflame all_pass blueflame_
check "its WQEs are the provider's" wqes_equal_the_providers
check "the example talks to its baseline" key_value 1 kv-direct kv-verbs
check "the baseline talks to the example" key_value 1 kv-verbs kv-direct
finish
