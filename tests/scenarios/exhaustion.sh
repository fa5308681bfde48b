#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A user takes every queue or region of the card. Not for the debug kernel: they share pages.
# timeout: 3600
# shellcheck source=tests/scenarios/lib/robustness.sh
. /src/tests/scenarios/lib/robustness.sh

# These tests do not repeat themselves, so the seconds only add to their time limit.
for kind in qps cqs srqs regions; do
	survives "exhausting_${kind}_harms_nobody" --seconds 1200
done
finish
