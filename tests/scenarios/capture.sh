#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# tshark judges the packets. Needs a boot of its own with --pcap and --share, so
# that the capture so far is /share/fabric.pcap.
# shellcheck source=tests/scenarios/lib/storage.sh
. /src/tests/scenarios/lib/storage.sh

SNAPSHOT=/tmp/fabric.pcap
DECODED=/tmp/decoded
PINGPONG_PORT=18515
BYTES=$((128 * KIB))

# between PROGRAM [OPTION...]
between() {
	serve 2 $PINGPONG_PORT "$@"
	client "$@" host2
}

verbs_traffic() {
	between ibv_rc_pingpong -e -n 2 -s 4000
	between ibv_uc_pingpong -e -n 2 -s 4000
	between ib_atomic_bw -F -n 5 -A FETCH_AND_ADD
	between ib_atomic_bw -F -n 5 -A CMP_AND_SWAP
	serve 2 cm rping -s -a "$LAB_NET.2" -C 2 -S 16000
	client rping -c -a "$LAB_NET.2" -C 2 -S 16000
	perfquery "$(on host2 cat $SYSFS/ports/1/lid)" 1
}

ip_traffic() {
	new_data $BYTES
	pings host2
	raises 1 segmented_sends 1 tcp_copy 2 host2
}

storage_traffic() {
	new_data $BYTES
	at 2 nvme_target_start
	nvme_connect
	store "$(nvme_disk)" <$DATA
	holds_data "$(nvme_disk)"
	nvme_disconnect
	at 2 nvme_target_stop

	at 2 nfs_server_start
	nfs_mount
	store $MOUNT/file <$DATA
	holds_data $MOUNT/file
	umount -n $MOUNT
	at 2 nfs_server_stop
}

# The model writes its file late, and may be in the middle of a packet.
snapshot_has() {
	cp /share/fabric.pcap $SNAPSHOT && grep -qF "$1" $SNAPSHOT && capinfos -c $SNAPSHOT
}

# One run, since tshark is slow to start. It needs two passes to join an NFS reply
# to the data that came by RDMA.
decode() {
	local mark="end of the traffic $SRANDOM"

	echo "$mark" >/dev/udp/host2/9
	await snapshot_has "$mark"
	tshark -2 -n -r $SNAPSHOT -o ip.check_checksum:TRUE -o tcp.check_checksum:TRUE -T fields \
		-e frame.number -e frame.protocols -e infiniband.bth.opcode -e infiniband.lrh.lnh \
		-e infiniband.mad.mgmtclass -e infiniband.mad.attributeid \
		-e ip.checksum.status -e tcp.checksum.status -e _ws.malformed >$DECODED
}

# packets AWK-CONDITION
packets() {
	awk -F '\t' '{ protocols = $2 ":"; opcode = $3; next_header = $4; class = $5; attribute = $6
		       ip_sum = $7; tcp_sum = $8; malformed = $9 } '"$1" $DECODED
}

none() {
	[[ -s $DECODED ]]
	prints_nothing packets "$1"
}

some() {
	local condition

	for condition; do
		[[ $(packets "$condition") ]] || die "no packet has $condition"
	done
}

# each COLUMN VALUE...
each() {
	local value

	for value in "${@:2}"; do
		some "$1 == \"$value\""
	done
}

check "verbs programs make traffic" verbs_traffic
check "IPoIB makes traffic" ip_traffic
check "NVMe and NFS make traffic" storage_traffic
check "tshark reads the capture" decode
check "all packets are InfiniBand" none 'protocols !~ /:infiniband[:.]/ || opcode == ""'
check "no packet is malformed" none 'malformed != "" || protocols ~ /malformed/'
check "no IP or TCP checksum is bad" none 'ip_sum ~ /0/ || tcp_sum ~ /0/'
check "it has good checksums" some 'ip_sum == 1 && tcp_sum == 1'
# The numbers are those of the InfiniBand specification.
check "it has RC sends: first, middle, last, only, invalidating" each opcode 0 1 2 4 23
check "it has RDMA writes: first, middle, last" each opcode 6 7 8
check "it has RDMA reads: request, first, middle, last" each opcode 12 13 14 15
check "it has acknowledgments, and both atomics" each opcode 17 18 19 20
check "it has UC and UD sends" each opcode 32 33 34 100
check "it has global headers" each next_header 0x03
check "it has MADs: routed and directed SMPs, SA, performance" each class 0x01 0x81 0x03 0x04
check "it has CM's request, reply, ready and disconnection" some \
	'class == "0x07" && attribute == "0x00'{10,13,14,15,16}'"'
check "it has ARP, ICMP, TCP, NVMe and NFS" some \
	'protocols ~ /:'{arp,icmp,tcp,nvme-rdma,nfs}':/'
finish
