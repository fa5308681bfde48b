/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An attribute that is wider than its hardware field keeps its low bits, as under mlx4_ib:
 * applications pass retry_cnt = 10, or a flow label with stray upper bits. The encoders in hw/
 * do the masking. The functions here only name each such attribute in a debug line.
 */
#ifndef MLX4R_TRUNCATE_H
#define MLX4R_TRUNCATE_H

#include "mlx4_rdma.h"

static __always_inline void mlx4r_log_if_truncated(struct mlx4r_dev *dev, const char *parent,
						   const char *field, u32 value, u32 mask)
{
	if (unlikely(value & ~mask))
		ibdev_dbg_ratelimited(&dev->ibdev, "%s.%s is %u, truncated to %u\n", parent, field,
				      value, value & mask);
}

static __always_inline void mlx4r_log_truncated_av(struct mlx4r_dev *dev, const char *name,
						   const struct rdma_ah_attr *av)
{
	bool roce = av->type == RDMA_AH_ATTR_TYPE_ROCE;

	mlx4r_log_if_truncated(dev, name, "sl", rdma_ah_get_sl(av),
			       roce ? FIELD_MAX(MLX4R_AV_PRIO) : FIELD_MAX(MLX4R_AV_SL));
	mlx4r_log_if_truncated(dev, name, "src_path_bits", rdma_ah_get_path_bits(av),
			       MLX4R_PATH_SRC_BITS);
	if (rdma_ah_get_ah_flags(av) & IB_AH_GRH)
		mlx4r_log_if_truncated(dev, name, "grh.flow_label", av->grh.flow_label,
				       MLX4R_PATH_FLOW_LABEL);
}

/* On InfiniBand: whether mlx4r_log_truncated_av() may have something to say */
static __always_inline bool mlx4r_av_is_truncated(const struct rdma_ah_attr *av)
{
	return rdma_ah_get_sl(av) > FIELD_MAX(MLX4R_AV_SL) ||
	       rdma_ah_get_path_bits(av) > MLX4R_PATH_SRC_BITS ||
	       av->grh.flow_label > MLX4R_PATH_FLOW_LABEL;
}

static inline void mlx4r_log_truncated_qp_attr(struct mlx4r_dev *dev, const struct ib_qp_attr *attr,
					       int attr_mask)
{
	const struct {
		int attr_bit;
		const char *name;
		u32 value, mask;
	} fields[] = {
		{ IB_QP_DEST_QPN, "dest_qp_num", attr->dest_qp_num, MLX4R_QPN },
		{ IB_QP_TIMEOUT, "timeout", attr->timeout, FIELD_MAX(MLX4R_PATH_ACK_TIMEOUT) },
		{ IB_QP_ALT_PATH, "alt_timeout", attr->alt_timeout,
		  FIELD_MAX(MLX4R_PATH_ACK_TIMEOUT) },
		{ IB_QP_RETRY_CNT, "retry_cnt", attr->retry_cnt,
		  FIELD_MAX(MLX4R_QPC_P1_RETRY_CNT) },
		{ IB_QP_RNR_RETRY, "rnr_retry", attr->rnr_retry,
		  FIELD_MAX(MLX4R_QPC_P1_RNR_RETRY) },
		{ IB_QP_MIN_RNR_TIMER, "min_rnr_timer", attr->min_rnr_timer,
		  FIELD_MAX(MLX4R_QPC_RNR_TIMER) },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(fields); i++)
		if (attr_mask & fields[i].attr_bit)
			mlx4r_log_if_truncated(dev, "qp_attr", fields[i].name, fields[i].value,
					       fields[i].mask);
	if (attr_mask & IB_QP_AV)
		mlx4r_log_truncated_av(dev, "ah_attr", &attr->ah_attr);
	if (attr_mask & IB_QP_ALT_PATH)
		mlx4r_log_truncated_av(dev, "alt_ah_attr", &attr->alt_ah_attr);
	if ((attr_mask & IB_QP_PATH_MIG_STATE) && (u32)attr->path_mig_state > IB_MIG_ARMED)
		ibdev_dbg_ratelimited(&dev->ibdev, "qp_attr.path_mig_state is %u, taken as Armed\n",
				      attr->path_mig_state);
}

#endif
