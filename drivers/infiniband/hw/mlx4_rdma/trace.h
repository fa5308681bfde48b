/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints. Documentation/observing.rst describes them. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM mlx4_rdma

#if !defined(MLX4R_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define MLX4R_TRACE_H

#include <linux/tracepoint.h>
#include <rdma/ib_verbs.h>
#include <trace/misc/rdma.h>

/* perf and trace-cmd need the values of these enums to print the events. */
TRACE_DEFINE_ENUM(IB_QPS_RESET);
TRACE_DEFINE_ENUM(IB_QPS_INIT);
TRACE_DEFINE_ENUM(IB_QPS_RTR);
TRACE_DEFINE_ENUM(IB_QPS_RTS);
TRACE_DEFINE_ENUM(IB_QPS_SQD);
TRACE_DEFINE_ENUM(IB_QPS_SQE);
TRACE_DEFINE_ENUM(IB_QPS_ERR);
TRACE_DEFINE_ENUM(IB_QPT_SMI);
TRACE_DEFINE_ENUM(IB_QPT_GSI);
TRACE_DEFINE_ENUM(IB_QPT_RC);
TRACE_DEFINE_ENUM(IB_QPT_UC);
TRACE_DEFINE_ENUM(IB_QPT_UD);
TRACE_DEFINE_ENUM(IB_QPT_RAW_PACKET);
TRACE_DEFINE_ENUM(IB_QPT_XRC_INI);
TRACE_DEFINE_ENUM(IB_QPT_XRC_TGT);

#define mlx4r_show_state(state) \
	__print_symbolic(state, { IB_QPS_RESET, "RESET" }, { IB_QPS_INIT, "INIT" }, \
			 { IB_QPS_RTR, "RTR" }, { IB_QPS_RTS, "RTS" }, { IB_QPS_SQD, "SQD" }, \
			 { IB_QPS_SQE, "SQE" }, { IB_QPS_ERR, "ERR" })

#define mlx4r_show_type(type) \
	__print_symbolic(type, { IB_QPT_SMI, "SMI" }, { IB_QPT_GSI, "GSI" }, { IB_QPT_RC, "RC" }, \
			 { IB_QPT_UC, "UC" }, { IB_QPT_UD, "UD" }, \
			 { IB_QPT_RAW_PACKET, "RAW_PACKET" }, { IB_QPT_XRC_INI, "XRC_INI" }, \
			 { IB_QPT_XRC_TGT, "XRC_TGT" })

TRACE_EVENT(mlx4_rdma_qp_transition,
	    TP_PROTO(const struct ib_qp *qp, enum ib_qp_state from, enum ib_qp_state to, int mask,
		     int err),
	    TP_ARGS(qp, from, to, mask, err),
	    TP_STRUCT__entry(__array(char, device, IB_DEVICE_NAME_MAX)
			     __field(u32, qpn)
			     __field(u32, mask)
			     __field(int, err)
			     __field(u8, type)
			     __field(u8, from)
			     __field(u8, to)),
	    TP_fast_assign(strscpy_pad(__entry->device, qp->device->name, IB_DEVICE_NAME_MAX);
			   __entry->qpn = qp->qp_num;
			   __entry->mask = mask;
			   __entry->err = err;
			   __entry->type = qp->qp_type;
			   __entry->from = from;
			   __entry->to = to;),
	    TP_printk("device=%s qpn=%u type=%s from=%s to=%s mask=0x%x err=%d", __entry->device,
		      __entry->qpn, mlx4r_show_type(__entry->type), mlx4r_show_state(__entry->from),
		      mlx4r_show_state(__entry->to), __entry->mask, __entry->err));

TRACE_EVENT(mlx4_rdma_error_completion,
	    TP_PROTO(const struct ib_wc *wc, u32 cqn, bool is_send),
	    TP_ARGS(wc, cqn, is_send),
	    TP_STRUCT__entry(__array(char, device, IB_DEVICE_NAME_MAX)
			     __field(u32, qpn)
			     __field(u32, cqn)
			     __field(u8, status)
			     __field(u8, vendor_err)
			     __field(bool, is_send)),
	    TP_fast_assign(strscpy_pad(__entry->device, wc->qp->device->name, IB_DEVICE_NAME_MAX);
			   __entry->qpn = wc->qp->qp_num;
			   __entry->cqn = cqn;
			   __entry->status = wc->status;
			   __entry->vendor_err = wc->vendor_err;
			   __entry->is_send = is_send;),
	    TP_printk("device=%s qpn=%u cqn=%u queue=%s status=%s vendor_err=0x%x", __entry->device,
		      __entry->qpn, __entry->cqn, __entry->is_send ? "send" : "recv",
		      rdma_show_wc_status(__entry->status), __entry->vendor_err));

/* @number is the port number, QPN, CQN, SRQN or WQN that the event is about. */
TRACE_EVENT(mlx4_rdma_async_event,
	    TP_PROTO(const struct ib_event *event, u32 number),
	    TP_ARGS(event, number),
	    TP_STRUCT__entry(__array(char, device, IB_DEVICE_NAME_MAX)
			     __field(u32, number)
			     __field(u8, event)),
	    TP_fast_assign(strscpy_pad(__entry->device, event->device->name, IB_DEVICE_NAME_MAX);
			   __entry->number = number;
			   __entry->event = event->event;),
	    TP_printk("device=%s event=%s number=%u", __entry->device,
		      rdma_show_ib_event(__entry->event), __entry->number));

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
