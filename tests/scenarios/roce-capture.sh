#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# tshark judges the headers of RoCE packets. Needs two hosts with the Pro, and a boot of
# its own with --pcap and --share, so that the capture so far is /share/fabric.pcap.
# shellcheck source=tests/scenarios/lib/roce.sh
. /src/tests/scenarios/lib/roce.sh

SNAPSHOT=/tmp/roce.pcap
DECODED=/tmp/decoded
DSCP=26
# The kernel gives this type of service the priority 2, and the VLAN maps that.
TOS=$((DSCP << 2))
PRIORITY=5
HOP_LIMIT=37
ROCE_V1_TYPE=0x8915
ROCE_V2_PORT=4791
FIRST_DYNAMIC_PORT=0xc000
FIRST_UD_OPCODE=96
NEW_MAC=02:00:00:12:34:56
OLD_MAC=$(mac_of port1)
COLUMNS_WANTED=(source=eth.src type=eth.type vlan=vlan.id priority=vlan.priority
		inner_type=vlan.etype dscp4=ip.dsfield.dscp hops4=ip.ttl sum4=ip.checksum.status
		dscp6=ipv6.tclass.dscp hops6=ipv6.hlim class=infiniband.grh.tclass
		hops=infiniband.grh.hoplmt from=udp.srcport to=udp.dstport
		opcode=infiniband.bth.opcode qp=infiniband.bth.destqp malformed=_ws.malformed
		text=data.text)

# mark NAME: a datagram that starts a part of the capture
mark() {
	echo -n "part $1" >/dev/udp/host2/9
}

settings() {
	cm_setting default_roce_tos "$1"
	echo "$2" >/proc/sys/net/ipv4/ip_default_ttl
	echo "$2" | tee /proc/sys/net/ipv6/conf/{port1,vlan}/hop_limit
}

# traffic PART: over the path
traffic() {
	mark "$1"
	exchange_with 2 2000
	[[ $client_said$server_said =~ QP\ ([0-9]+).*QP\ ([0-9]+) ]]
	echo "${BASH_REMATCH[@]:1}" >"/tmp/qps.${1//\//-}"
	mark "$1 datagrams"
	serve 2 cm udaddy -b "$(address 2)" -C 2
	client udaddy -s "$(address 2)" -C 2
}

traffic_with_new_mac() {
	trap 'ip link set port1 address "$OLD_MAC"; on host2 ip neighbour flush all' EXIT
	ip link set port1 address $NEW_MAC
	on host2 ip neighbour flush all </dev/null
	await reads $SYSFS/ports/1/gids/0 "$(default_gid $NEW_MAC)"
	lab-ethernet await
	over v1/ipv4 traffic new-mac/v1
	over v2/ipv4 traffic new-mac/v2
}

# The model writes its file late, and may be in the middle of a packet.
snapshot_has() {
	cp /share/fabric.pcap $SNAPSHOT && grep -qF "$1" $SNAPSHOT && capinfos -c $SNAPSHOT
}

# One pass, since tshark is slow to start. It would take any short send for a broken RPC.
decode() {
	local end="end $SRANDOM"

	mark "$end"
	await snapshot_has "$end"
	tshark -n -r $SNAPSHOT -o ip.check_checksum:TRUE -o data.show_as_text:TRUE \
		--disable-protocol rpcordma -d udp.port==9,data \
		-Y 'infiniband || (udp.dstport == 9 && !icmp)' -T fields \
		"${COLUMNS_WANTED[@]/#*=/-e}" >$DECODED
}

# holds WHICH WHAT: both are conditions for awk. Some packet is WHICH, and all those are WHAT.
holds() {
	local program="" i

	for i in "${!COLUMNS_WANTED[@]}"; do
		program+="${COLUMNS_WANTED[i]%=*} = \$$((i + 1)); "
	done
	awk -F '\t' "{ $program }
		to == 9 { part = substr(text, 6); next }
		{ mad = qp ~ /^(0x0*)?1\$/; ud = opcode >= $FIRST_UD_OPCODE && !mad
		  rc = opcode < 32; ours = source == \"$OLD_MAC\" }
		$1 { seen++; if (!($2)) { print; wrong++ } }
		END { exit wrong || !seen }" $DECODED || die "not so: where $1, $2"
}

# The card folds both QP numbers into 16 bits, so that flows spread over a fabric's links.
entropy() {
	local a b

	read -r a b <"/tmp/qps.${1//\//-}"
	((a == b)) || a=$((a ^ b))
	echo $((FIRST_DYNAMIC_PORT | (a & 0xffff) ^ a >> 16))
}

headers_are_right() {
	local path=$1 tag='vlan == ""' outer=type kind class hops
	local connection="part == \"$path\"" datagrams="part == \"$path datagrams\""

	[[ $path != */vlan ]] || tag="vlan == $VLAN && priority == $PRIORITY" outer=inner_type
	case $path in
	v1/*) kind="$outer == \"$ROCE_V1_TYPE\"" class="class == $TOS" hops=hops ;;
	v2/ipv4*) kind="to == $ROCE_V2_PORT && sum4 == 1" class="dscp4 == $DSCP" hops=hops4 ;;
	v2/ipv6*) kind="to == $ROCE_V2_PORT" class="dscp6 == $DSCP" hops=hops6 ;;
	esac
	holds "$connection && rc" "$kind && $tag && $class"
	holds "$connection && rc && ours" "$hops == $HOP_LIMIT"
	holds "$connection && mad && ours" "$kind && $tag && $class && $hops == $HOP_LIMIT"
	holds "$datagrams && ud && ours" "$kind && $tag && $class"
	[[ $path == v2/* ]] || return 0
	holds "$connection && rc" "from == $(entropy "$path")"
	holds "($connection || $datagrams) && !rc" "from >= $((FIRST_DYNAMIC_PORT))"
}

mac_is_new() {
	local version

	for version in v1 v2; do
		holds "part ~ /new-mac.$version/" '!ours'
		for kind in rc mad ud; do
			holds "part ~ /new-mac.$version/ && $kind && source == \"$NEW_MAC\"" 1
		done
	done
}

check "both hosts get a VLAN" at_all vlan_up egress-qos-map 2:$PRIORITY
check "host 1 gets a type of service and a hop limit" settings $TOS $HOP_LIMIT
for path in $(all_paths); do
	check "$path makes traffic" over "$path" traffic "$path"
done
check "host 1 gets its settings back" settings 0 64
check "the VLAN goes" at_all vlan_down
check "a new MAC makes traffic" traffic_with_new_mac
check "tshark reads the capture" decode
check "no packet is malformed" holds 1 'malformed == ""'
for path in $(all_paths); do
	check "$path: tag, priority, class, hop limit and ports" headers_are_right "$path"
done
check "RC, UD and MADs have the new source MAC" mac_is_new
finish
