#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A user with no privileges reaches nothing of another's, and cannot flood the log.
# timeout: 1800
# shellcheck source=tests/scenarios/lib/robustness.sh
. /src/tests/scenarios/lib/robustness.sh

survives isolation_keeps_a_key_from_a_stranger
survives isolation_keeps_the_reserved_key_from_a_stranger
survives isolation_keeps_qps_from_a_stranger
cxctl expect foreign_uar
survives isolation_gives_a_stranger_other_doorbells
check "the card took the other user's doorbell for a foreign one" cxctl expected foreign_uar
survives isolation_puts_nothing_stale_into_a_new_ring
survives isolation_puts_nothing_stale_into_the_query_of_a_new_qp
survives log_is_silent_about_bad_requests
survives log_names_each_truncated_attribute_when_debugging
survives log_names_the_locked_memory_limit_but_not_often
if full_suite; then
	survives log_names_a_locked_memory_limit_of_zero
	survives exhausting_doorbell_pages_harms_nobody
fi
survives exhausting_mtts_harms_nobody_and_is_logged
finish
