// SPDX-License-Identifier: GPL-2.0
/* Instantiates the tracepoints. <trace/misc/rdma.h> needs the enums of these two headers. */
#include <rdma/ib_cm.h>
#include <rdma/rdma_cm.h>

#define CREATE_TRACE_POINTS
#include "trace.h"
