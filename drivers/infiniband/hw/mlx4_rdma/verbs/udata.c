// SPDX-License-Identifier: GPL-2.0
/* The driver's own part of a program's commands. */
#include "hw/abi.h"
#include "verbs/ucontext.h"

int mlx4r_get_request(struct ib_udata *udata, void *request, size_t bytes)
{
	return udata->inlen < bytes ? -EINVAL : ib_copy_from_udata(request, udata, bytes);
}

int mlx4r_get_extensible_request(struct ib_udata *udata, void *request, size_t bytes)
{
	if (udata->inlen > bytes && !ib_is_udata_cleared(udata, bytes, udata->inlen - bytes))
		return -EOPNOTSUPP;
	return mlx4r_get_request(udata, request, bytes);
}

int mlx4r_get_qp_request(struct ib_udata *udata, struct mlx4r_qp_request *request)
{
	size_t bytes = clamp(udata->inlen, offsetofend(struct mlx4r_qp_request, no_prefetch),
			     sizeof(*request));

	*request = (struct mlx4r_qp_request) {};
	return mlx4r_get_request(udata, request, bytes);
}

int mlx4r_put_reply(struct ib_udata *udata, void *reply, size_t bytes)
{
	return udata->outlen < bytes ? -EINVAL : ib_copy_to_udata(udata, reply, bytes);
}

int mlx4r_put_number(struct ib_udata *udata, u32 number)
{
	struct mlx4r_number_reply reply = { number };

	return udata ? mlx4r_put_reply(udata, &reply, sizeof(reply)) : 0;
}
