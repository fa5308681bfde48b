#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# One VF and its host exchange data. Needs --vfs.
# shellcheck source=tests/scenarios/lib/sriov.sh
. /src/tests/scenarios/lib/sriov.sh

has_a_vf() {
	contains "$(on vf1 ibv_devinfo </dev/null)" "vendor_part_id:[[:space:]]+4100"
}

check "the guest has a VF" has_a_vf
check "a pingpong from the VF to its PF" pingpong_between vf1 host1
check "rping from the PF to the VF" rping_between host1 vf1
check "mlx4-direct rings doorbells on the VF" \
	on vf1 direct-test "$DEVICE" no_blueflame_ send_inline_on_ud </dev/null
finish
