#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Needs --iommu. The model then reaches only what is mapped, and any other access is a
# violation. Put other scenarios after this one, to hold them to the same rule.
# timeout: 1800
# shellcheck source=tests/scenarios/lib/adapter.sh
. /src/tests/scenarios/lib/adapter.sh

# stays_in_mapped_memory TEST
stays_in_mapped_memory() {
	local violations

	raises 1 bytes_received $MIB passes management-test "$1" --long
	violations=$(cxctl violations)
	[[ $violations != *dma_* ]] || die "$violations"
}

check "each unmapping takes effect at once" reads $SYSFS/device/iommu_group/type DMA
check "objects go under traffic" stays_in_mapped_memory churn_takes_objects_from_under_traffic
check "programs are killed under traffic" stays_in_mapped_memory churn_ends_in_sigkill_at_any_moment
finish
