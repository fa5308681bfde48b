#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# ucx_perftest between two hosts. Debian's starts only under mpirun.
# shellcheck source=tests/scenarios/lib/hosts.sh
. /src/tests/scenarios/lib/hosts.sh

COUNT=8
SIZE=$((64 * KIB))

# UCX has another protocol for each of these sizes.
cat >/tmp/ucx-tests <<EOT
short -t tag_lat -s 8
copied -t tag_bw -s 2000
rendezvous -t tag_bw -s $SIZE
put -t ucp_put_bw -s $SIZE
get -t ucp_get -s $SIZE
EOT

# perftest TRANSPORTS. MPI itself keeps to TCP, so that the RDMA is all UCX's.
perftest() {
	local said name

	said=$(UCX_TLS=$1 timeout 300 lab-mpirun -n 2 --host host1,host2 --mca pml ob1 --mca btl tcp,self \
		ucx_perftest -b /tmp/ucx-tests -n $COUNT -w 1 -f -v 2>&1) || die "$said"
	while read -r name _; do
		contains "$said" "$name, *$COUNT,"
	done </tmp/ucx-tests
	[[ $said != *ERROR* ]] || die "$said"
}

# Rank 1, on host 2, sends and puts to rank 0, and gets from it.
transport() {
	on host2 dd of=/tmp/ucx-tests status=none </tmp/ucx-tests
	delivers 1 $((2 * COUNT * SIZE)) delivers 2 $((COUNT * SIZE)) perftest "$1"
}

# rc_v is rc_verbs, with ud_verbs for nothing but making connections.
check "ucx_perftest on rc_verbs" leaves_no_qp transport rc_v
check "ucx_perftest on ud_verbs" leaves_no_qp transport ud_verbs
finish
