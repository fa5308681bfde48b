# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the tests of the build, which run under `scripts/lab exec`.
# shellcheck source=tests/scenarios/lib/common.sh
. /src/tests/scenarios/lib/common.sh

COPY=/tmp/source
# kbuild writes beside the sources.
mkdir $COPY
tar -C /src --exclude='*.o' --exclude='.*' --exclude='*.ko' -c Kbuild drivers include tests |
	tar -C $COPY -x

# kbuild HEADERS [ARGUMENT...]
kbuild() {
	make -s -j"$(nproc)" -C "$1" M=$COPY "${@:2}" 2>&1
}
