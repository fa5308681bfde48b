#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Open MPI over UCX, with two ranks on each of two hosts.
# shellcheck source=tests/scenarios/lib/hosts.sh
. /src/tests/scenarios/lib/hosts.sh

RANKS=4
BLOCK=$((256 * KIB))
# In the largest alltoall, both ranks of a host get a block from both of the other.
CROSSING=$((4 * BLOCK))

collectives() {
	local said rank

	said=$(timeout 400 lab-mpirun -n $RANKS --host host1:2,host2:2 \
		mpi-collectives 8 $((4 * KIB)) $BLOCK 2>&1) || die "$said"
	for ((rank = 0; rank < RANKS; rank++)); do
		contains "$said" "rank $rank of $RANKS on host$((rank / 2 + 1)): 0 wrong values"
	done
}

check "allreduce and alltoall give the right values" \
	leaves_no_qp delivers 1 $CROSSING delivers 2 $CROSSING collectives
finish
