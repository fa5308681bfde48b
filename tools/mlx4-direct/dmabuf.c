// SPDX-License-Identifier: GPL-2.0
/* MRs on a dma-buf. The mlx4 provider lacks that verb, so this uses the kernel's ioctl. */
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "private.h"

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define MOST_ATTRS		9

static struct ib_uverbs_attr attribute(uint16_t id, uint16_t bytes, uint64_t data)
{
	return (struct ib_uverbs_attr){
		.attr_id = id, .len = bytes, .flags = UVERBS_ATTR_F_MANDATORY, .data = data,
	};
}

/* A short value lies in the first bytes of the attribute's data, in either byte order. */
static struct ib_uverbs_attr attribute_u32(uint16_t id, uint32_t value)
{
	struct ib_uverbs_attr attr = attribute(id, sizeof(value), 0);

	memcpy(&attr.data, &value, sizeof(value));
	return attr;
}

/* Returns 0 or an errno. The kernel puts a new object's handle into its attribute. */
static int call_mr_method(struct ibv_context *context, uint16_t method,
			  struct ib_uverbs_attr *attrs, size_t count)
{
	union {
		struct ib_uverbs_ioctl_hdr header;
		uint8_t room[sizeof(struct ib_uverbs_ioctl_hdr) + MOST_ATTRS * sizeof(*attrs)];
	} command = { .header = {
		.length = sizeof(command.header) + count * sizeof(*attrs),
		.object_id = UVERBS_OBJECT_MR,
		.method_id = method,
		.num_attrs = count,
		.driver_id = RDMA_DRIVER_MLX4,
	} };

	memcpy(command.room + sizeof(command.header), attrs, count * sizeof(*attrs));
	if (ioctl(context->cmd_fd, RDMA_VERBS_IOCTL, &command))
		return errno;
	memcpy(attrs, command.room + sizeof(command.header), count * sizeof(*attrs));
	return 0;
}

static bool register_mr(struct ibv_mr *mr, uint64_t offset, uint64_t iova, int fd, int access)
{
	struct ib_uverbs_attr attrs[MOST_ATTRS] = {
		attribute(UVERBS_ATTR_REG_DMABUF_MR_HANDLE, 0, 0),
		attribute(UVERBS_ATTR_REG_DMABUF_MR_PD_HANDLE, 0, mr->pd->handle),
		attribute_u32(UVERBS_ATTR_REG_DMABUF_MR_FD, fd),
		attribute_u32(UVERBS_ATTR_REG_DMABUF_MR_ACCESS_FLAGS, access),
		attribute(UVERBS_ATTR_REG_DMABUF_MR_OFFSET, sizeof(offset), offset),
		attribute(UVERBS_ATTR_REG_DMABUF_MR_LENGTH, sizeof(uint64_t), mr->length),
		attribute(UVERBS_ATTR_REG_DMABUF_MR_IOVA, sizeof(iova), iova),
		attribute(UVERBS_ATTR_REG_DMABUF_MR_RESP_LKEY, sizeof(mr->lkey),
			  (uintptr_t)&mr->lkey),
		attribute(UVERBS_ATTR_REG_DMABUF_MR_RESP_RKEY, sizeof(mr->rkey),
			  (uintptr_t)&mr->rkey),
	};
	int error = call_mr_method(mr->context, UVERBS_METHOD_REG_DMABUF_MR, attrs,
				   ARRAY_SIZE(attrs));

	mr->handle = attrs[0].data;
	if (error == EOPNOTSUPP || error == EPROTONOSUPPORT)
		return mlx4d_fail(EOPNOTSUPP, "the driver of %s cannot register a dma-buf; %s",
				  mr->context->device->name, "mlx4_rdma can");
	return !error || mlx4d_fail(error, "cannot register the dma-buf: %s", strerror(error));
}

struct ibv_mr *mlx4d_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length,
				   uint64_t iova, int fd, int access)
{
	struct ibv_mr *mr = mlx4d_check_device(pd->context) ? mlx4d_zalloc(sizeof(*mr)) : NULL;

	if (!mr)
		return NULL;

	*mr = (struct ibv_mr){
		.context = pd->context, .pd = pd, .addr = (void *)(uintptr_t)offset,
		.length = length,
	};
	if (mlx4d_claim(mr, "MR") && register_mr(mr, offset, iova, fd, access))
		return mr;

	mlx4d_unclaim(mr);
	free(mr);
	return NULL;
}

int mlx4d_dereg_dmabuf_mr(struct ibv_mr *mr)
{
	struct ib_uverbs_attr handle = attribute(UVERBS_ATTR_DESTROY_MR_HANDLE, 0, mr->handle);
	int error;

	if (!mlx4d_is_claimed(mr)) {
		mlx4d_fail(EINVAL, "the MR is not from mlx4d_reg_dmabuf_mr()");
		return -1;
	}

	/* After EIO the device is gone, and the kernel has destroyed the MR. */
	error = call_mr_method(mr->context, UVERBS_METHOD_MR_DESTROY, &handle, 1);
	if (error && error != EIO) {
		mlx4d_fail(error, "cannot deregister the dma-buf: %s", strerror(error));
		return -1;
	}

	mlx4d_unclaim(mr);
	free(mr);
	return 0;
}
