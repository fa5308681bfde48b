// SPDX-License-Identifier: GPL-2.0
/* The tracepoints' own code. */
/* For the names in <trace/misc/rdma.h> */
#include <rdma/ib_cm.h>
#include <rdma/rdma_cm.h>

#define CREATE_TRACE_POINTS
#include "trace.h"
