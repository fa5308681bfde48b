#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A request that cannot work on this port gets a log line with its cause and remedy.
# shellcheck source=tests/scenarios/lib/robustness.sh
. /src/tests/scenarios/lib/robustness.sh

if [[ $(<"$SYSFS/ports/1/link_layer") == Ethernet ]]; then
	survives log_names_a_path_mtu_that_the_port_cannot_carry
fi
if (($(</sys/module/mlx4_core/parameters/log_num_mgm_entry_size) > 0)); then
	survives log_names_why_the_card_takes_no_flow_rule
fi
finish
