#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Threads create, modify and destroy while events, resizes and port changes arrive.
# timeout: 1800
# shellcheck source=tests/scenarios/lib/robustness.sh
. /src/tests/scenarios/lib/robustness.sh

wait_until 400 port_is ACTIVE 2 || die "port 2 is not active"
endures races_with_events_resizes_and_port_changes_harm_nothing
cxctl cable 2 plug
finish
