// SPDX-License-Identifier: GPL-2.0
/* Checks a request for RSS, and encodes it for a QP's context. All of this is pure. */
#include "hw/qpc_eth.h"
#include "hw/defs.h"

u64 mlx4r_rss_fields(const struct mlx4_caps *caps)
{
	return MLX4R_HASH_IPV4 | MLX4R_HASH_IPV6 | MLX4R_HASH_TCP |
	       (caps->flags & MLX4_DEV_CAP_FLAG_UDP_RSS ? MLX4R_HASH_UDP : 0) |
	       (mlx4r_offloads_tunnels(caps) ? MLX4R_HASH_INNER : 0);
}

/* The card hashes source and destination together, and ports only with addresses. */
static const struct {
	u64 fields;
	u8 flags;
} hashes[] = {
	{ MLX4R_HASH_IPV4, MLX4_RSS_IPV4 },
	{ MLX4R_HASH_IPV4 | MLX4R_HASH_TCP, MLX4_RSS_TCP_IPV4 },
	{ MLX4R_HASH_IPV4 | MLX4R_HASH_UDP, MLX4_RSS_UDP_IPV4 },
	{ MLX4R_HASH_IPV6, MLX4_RSS_IPV6 },
	{ MLX4R_HASH_IPV6 | MLX4R_HASH_TCP, MLX4_RSS_TCP_IPV6 },
	{ MLX4R_HASH_IPV6 | MLX4R_HASH_UDP, MLX4_RSS_UDP_IPV6 },
	{ MLX4R_HASH_INNER, MLX4_RSS_BY_INNER_HEADERS_IPONLY },
};

int mlx4r_rss_encode(const struct mlx4_caps *caps, const struct mlx4r_rss_request *request,
		     u32 first_wq, u32 log_wqs, struct mlx4_rss_context *rss,
		     struct mlx4r_refusal *why)
{
	u64 usable = request->fields & mlx4r_rss_fields(caps);
	u8 toeplitz = caps->flags2 & MLX4_DEV_CAP_FLAG2_RSS_TOP ? MLX4R_HASH_TOEPLITZ : 0;
	u64 served = 0;
	size_t i;

	*rss = (struct mlx4_rss_context) {
		.base_qpn = cpu_to_be32(FIELD_PREP(RSS_LOG_WQS, log_wqs) | first_wq),
		.default_qpn = cpu_to_be32(first_wq),
		.base_qpn_udp = cpu_to_be32(usable & MLX4R_HASH_UDP ? first_wq : 0),
		.hash_fn = MLX4_RSS_HASH_TOP,
	};
	memcpy(rss->rss_key, request->key, sizeof(rss->rss_key));
	for (i = 0; i < ARRAY_SIZE(hashes); i++) {
		if ((usable & hashes[i].fields) == hashes[i].fields) {
			served |= hashes[i].fields;
			rss->flags |= hashes[i].flags;
		}
	}

	if (mlx4r_outside(why, "rx_hash_function", request->function, MLX4R_HASH_TOEPLITZ,
			  toeplitz) ||
	    mlx4r_above(why, "the rest of rx_hash_fields_mask", request->fields & ~served, 0) ||
	    mlx4r_above(why, "a reserved field",
			request->reserved1 || memchr_inv(request->reserved0, 0,
							 sizeof(request->reserved0)), 0))
		return -EOPNOTSUPP;
	return 0;
}
