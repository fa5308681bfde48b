#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# SMC-R between two hosts on RoCE. SMC falls back to TCP in silence, so count the RoCE bytes.
# shellcheck source=tests/scenarios/lib/hosts.sh
. /src/tests/scenarios/lib/hosts.sh

BYTES=$((4 * MIB))
PORT=5003
ECHO=(python3 -B /src/tests/scenarios/lib/smc_echo.py)

# Without an enterprise ID the hosts agree on SMC-R version 1, which uses RoCE v1.
data_goes_by_rdma() {
	new_data $BYTES
	serve 2 $PORT "${ECHO[@]}" server $PORT
	raises 1 roce_v1_bytes $BYTES raises 2 roce_v1_bytes $BYTES \
		client "${ECHO[@]}" client "$LAB_NET.2" $PORT $DATA /tmp/echoed
	cmp $DATA /tmp/echoed
}

check "SMC loads" everywhere modprobe smc
check "4 MiB go to host2 and back by RDMA, unchanged" data_goes_by_rdma
check "SMC unloads" at_all await rmmod smc
finish
