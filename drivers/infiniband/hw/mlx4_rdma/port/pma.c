// SPDX-License-Identifier: GPL-2.0
/* An Ethernet port has no performance agent in the firmware, so the driver answers for it. */
#include <rdma/ib_pma.h>

#include "mlx4_rdma.h"

#define BYTES_IN_WORD	4

static __be64 in_words(__be64 bytes)
{
	return cpu_to_be64(be64_to_cpu(bytes) / BYTES_IN_WORD);
}

static __be32 saturated(__be64 count)
{
	return cpu_to_be32(min_t(u64, be64_to_cpu(count), U32_MAX));
}

static void report(const struct mlx4_counter *sum, struct ib_pma_mad *reply)
{
	struct ib_pma_portcounters_ext *wide = (void *)reply->data;
	struct ib_pma_portcounters *narrow = (void *)reply->data;

	if (reply->mad_hdr.attr_id == IB_PMA_PORT_COUNTERS_EXT) {
		wide->port_rcv_packets = sum->rx_frames;
		wide->port_xmit_packets = sum->tx_frames;
		wide->port_rcv_data = in_words(sum->rx_bytes);
		wide->port_xmit_data = in_words(sum->tx_bytes);
	} else {
		narrow->port_rcv_packets = saturated(sum->rx_frames);
		narrow->port_xmit_packets = saturated(sum->tx_frames);
		narrow->port_rcv_data = saturated(in_words(sum->rx_bytes));
		narrow->port_xmit_data = saturated(in_words(sum->tx_bytes));
	}
}

int mlx4r_pma_answer(struct mlx4r_dev *dev, u32 port, const struct ib_mad *in, struct ib_mad *out)
{
	struct ib_pma_mad *reply = (struct ib_pma_mad *)out;
	__be16 attribute = in->mad_hdr.attr_id;
	struct mlx4_counter sum;

	if (in->mad_hdr.mgmt_class != IB_MGMT_CLASS_PERF_MGMT ||
	    in->mad_hdr.method != IB_MGMT_METHOD_GET)
		return IB_MAD_RESULT_SUCCESS;

	*reply = (struct ib_pma_mad) { .mad_hdr = in->mad_hdr };
	reply->mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
	if (attribute == IB_PMA_CLASS_PORT_INFO)
		((struct ib_class_port_info *)reply->data)->capability_mask =
			IB_PMA_CLASS_CAP_EXT_WIDTH;
	else if (attribute != IB_PMA_PORT_COUNTERS && attribute != IB_PMA_PORT_COUNTERS_EXT)
		reply->mad_hdr.status = cpu_to_be16(IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB);
	else if (!mlx4r_traffic_sum(dev, port, &sum))
		report(&sum, reply);
	else
		return IB_MAD_RESULT_FAILURE;
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}
