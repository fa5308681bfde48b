#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What takes a third host: routes that avoid host 1, a group, an outsider.
# shellcheck source=tests/scenarios/lib/hosts.sh
. /src/tests/scenarios/lib/hosts.sh

PKEY=0x8124
CHILD_NET=10.12.0

subnet_has_three_hosts() {
	local text host

	text=$(ibhosts)
	for host in 1 2 3; do
		contains "$text" "\"host$host\""
	done
	equal "$(everywhere cat $SYSFS/ports/1/lid | sort -u | wc -l)" 3
}

# rping_between CLIENT SERVER
rping_between() {
	local count=4 size=$((32 * KIB))
	local options=(-a "$LAB_NET.$2" -C "$count" -S "$size" -V)

	serve "$2" cm rping -s "${options[@]}"
	delivers "$1" $((count * size)) delivers "$2" $((count * size)) \
		client on "host$1" rping -c "${options[@]}"
}

port_guid() {
	local gid

	gid=$(on "host$1" cat $SYSFS/ports/1/gids/0)
	gid=${gid//:/}
	echo "0x${gid:16}"
}

partition_leaves_one_out() {
	cat >/tmp/partitions <<-EOT
		Default=0x7fff, ipoib: ALL=full;
		Pair=$PKEY, ipoib: $(port_guid 1)=full, $(port_guid 3)=full;
	EOT
	trap 'everywhere ip link delete child || :; restart_sm' EXIT
	restart_sm -P /tmp/partitions
	add_child $PKEY $CHILD_NET
	at 3 add_child $PKEY $CHILD_NET
	pings $CHILD_NET.3
	at 2 lacks_pkey $PKEY
}

check "the subnet has three hosts, each with its own LID" subnet_has_three_hosts
check "rping from host1 to host3" rping_between 1 3
check "rping from host3 to host2" rping_between 3 2
check "multicast reaches two members" multicast_to 2 3
check "a partition joins two hosts, and leaves the third out" partition_leaves_one_out
finish
