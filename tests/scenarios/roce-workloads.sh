#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# NVMe over RDMA and MPI, over each version of RoCE, plain and on a VLAN.
# timeout: 1500
# shellcheck source=tests/scenarios/lib/roce.sh
. /src/tests/scenarios/lib/roce.sh

BYTES=$((4 * MIB))
BLOCK=$((64 * KIB))

write_and_read() {
	local disk

	disk=$(nvme_disk)
	new_data $BYTES
	carries 2 $BYTES store "$disk" <$DATA
	# The target writes past the page cache, which still has the last path's data.
	equal "$(on host2 dd if=$RAM_DISK bs=$BYTES count=1 iflag=direct status=none </dev/null |
		checksum)" "$data_sum"
	carries 1 $BYTES holds_data "$disk"
}

# move_target ipv4|ipv6 ADDRESS
move_target() {
	local port=$NVMET/ports/1

	rm $port/subsystems/$NQN
	echo "$1" >$port/addr_adrfam
	echo "$2" >$port/addr_traddr
	ln -s $NVMET/subsystems/$NQN $port/subsystems/
}

storage() {
	at 2 move_target "${path:3:4}" "$(address 2)"
	nvme_connect "$(address 2)"
	trap nvme_disconnect EXIT
	write_and_read
}

collectives() {
	local said rank options=()

	# UCX takes a datagram for IPv4 only if its SL is 2. See Documentation/compatibility.rst.
	case $path in
	v2/ipv4) options=(-x UCX_UD_VERBS_ETH_DGID_CHECK=n) ;;
	v2/ipv4/vlan) options=(-x UCX_IB_SL=2) ;;
	esac
	said=$(timeout 400 lab-mpirun "${options[@]}" -n 2 --host host1,host2 \
		bash -c ". $HELPERS
		UCX_IB_GID_INDEX=\$(own_gid_index $path) exec mpi-collectives 8 $BLOCK" 2>&1) ||
		die "$said"
	for rank in 0 1; do
		contains "$said" "rank $rank of 2 on host$((rank + 1)): 0 wrong values"
	done
}

check "both hosts get a VLAN" at_all vlan_up
check "the target starts" at 2 nvme_target_start
for path in $(all_paths); do
	# Version 1 carries either family's address in the same header.
	[[ $path != v1/ipv6* ]] || continue
	check "$path: NVMe" over "$path" storage
	check "$path: MPI" over "$path" carries 1 $BLOCK carries 2 $BLOCK collectives
done
check "the target stops" at 2 nvme_target_stop
check "the VLAN goes" at_all vlan_down
finish
