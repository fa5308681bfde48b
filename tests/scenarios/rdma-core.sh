#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# rdma-core's own test suite. See Documentation/compatibility.rst.
# timeout: 1500
# shellcheck source=tests/scenarios/lib/common.sh
. /src/tests/scenarios/lib/common.sh

options=()
[[ ${SUITE-} == full ]] || options+=(--quick)

setup=$LAB_ADAPTER
if link_is Ethernet; then
	setup+=/eth
else
	# The tests of the connection manager skip without an address.
	lab-ipoib up || exit
	((LAB_IPOIB)) || trap 'lab-ipoib down' EXIT
fi
/src/tests/user/rdma-core/run.py "${options[@]}" $DEVICE "$setup"
