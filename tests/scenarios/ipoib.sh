#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# IP over InfiniBand between two hosts.
# shellcheck source=tests/scenarios/lib/hosts.sh
. /src/tests/scenarios/lib/hosts.sh

BYTES=$((64 * MIB))
DATAGRAM_MTU=2044
PKEY=0x8123
CHILD_NET=10.12.0

datagram_mode() {
	new_data $BYTES
	raises 1 segmented_sends 1 raises 1 checksums_inserted $((BYTES / DATAGRAM_MTU)) \
		tcp_copy 2 host2
}

connected_mode() {
	local qps checksums

	qps=$(objects 2 qps)
	trap 'at_all ipoib_mode datagram' EXIT
	at_all ipoib_mode connected
	new_data $BYTES
	checksums=$(counter 1 checksums_inserted)
	tcp_copy 2 host2
	at_least "host2's QPs" "$(objects 2 qps)" $((qps + 1))
	# The adapter sums only datagrams, so the data went by the new connection.
	equal "$(counter 1 checksums_inserted)" "$checksums"
}

child_partition() {
	cat >/tmp/partitions <<-EOT
		Default=0x7fff, ipoib: ALL=full;
		Child=$PKEY, ipoib: ALL=full;
	EOT
	restart_sm -P /tmp/partitions
	trap 'everywhere ip link delete child' EXIT
	at_all add_child $PKEY $CHILD_NET
	new_data $BYTES
	pings $CHILD_NET.2
	tcp_copy 2 $CHILD_NET.2
	at_least "bytes to the child" "$(on host2 cat /sys/class/net/child/statistics/rx_bytes)" $BYTES
}

partition_ends() {
	has_pkey $PKEY
	restart_sm
	at_all await lacks_pkey $PKEY
	pings host2
}

# netdev_is PORT NAME|none: as `rdma link` shows it. ksmbd finds its ports by the same query.
netdev_is() {
	local link netdev=none

	link=$(rdma link show "$DEVICE/$1")
	[[ ! $link =~ netdev\ ([^ ]+) ]] || netdev=${BASH_REMATCH[1]}
	equal "$netdev" "$2"
}

ports_show_their_netdevs() {
	netdev_is 1 ib0
	netdev_is 2 ib1
}

child_does_not_replace_its_parent() {
	ip link add link ib0 name child type ipoib pkey $PKEY
	trap 'ip link delete child 2>/dev/null || :' EXIT
	ports_show_their_netdevs
	ip link delete child
	ports_show_their_netdevs
}

# A reference left on a netdev would make the unloading hang.
netdevs_go_and_return_with_ipoib() {
	# The new ib0 has a new QPN, which is part of its link-layer address.
	trap 'lab-ipoib up; everywhere ip neighbour flush dev ib0' EXIT
	lab-ipoib down
	netdev_is 1 none
	netdev_is 2 none
	lab-ipoib up
	ports_show_their_netdevs
}

check "rdma link shows each port's netdev" ports_show_their_netdevs
check "rdma link shows the parent of a child interface" child_does_not_replace_its_parent
check "rdma link shows no netdev while IPoIB is unloaded" netdevs_go_and_return_with_ipoib
check "datagram mode carries 64 MiB, with offloads" datagram_mode
check "multicast reaches a member" multicast_to 2
check "connected mode carries 64 MiB" connected_mode
check "a child partition carries 64 MiB" child_partition
check "a new subnet manager takes the partition away" partition_ends
finish
