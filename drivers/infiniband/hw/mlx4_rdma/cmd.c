// SPDX-License-Identifier: GPL-2.0
/* The firmware commands for which mlx4_core has no function. */
#include <linux/mlx4/cmd.h>

#include "mlx4_rdma.h"
#include "hw/defs.h"

int mlx4r_command(struct mlx4r_dev *dev, u16 opcode, u32 subject, const void *input, size_t bytes)
{
	struct mlx4_cmd_mailbox *mailbox = mlx4_alloc_cmd_mailbox(dev->core);
	int err;

	if (IS_ERR(mailbox))
		return PTR_ERR(mailbox);

	memcpy(mailbox->buf, input, bytes);
	err = mlx4_cmd(dev->core, mailbox->dma, subject, 0, opcode, MLX4_CMD_TIME_CLASS_B,
		       MLX4_CMD_NATIVE);
	mlx4_free_cmd_mailbox(dev->core, mailbox);
	return err;
}

int mlx4r_get_link(struct mlx4r_dev *dev, u32 port, void *value, size_t bytes)
{
	struct mlx4_cmd_mailbox *mailbox = mlx4_alloc_cmd_mailbox(dev->core);
	int err;

	if (IS_ERR(mailbox))
		return PTR_ERR(mailbox);

	err = mlx4_cmd_box(dev->core, 0, mailbox->dma, port, 0, MLX4_CMD_QUERY_PORT,
			   MLX4_CMD_TIME_CLASS_B, MLX4_CMD_NATIVE);
	memcpy(value, mailbox->buf, bytes);
	mlx4_free_cmd_mailbox(dev->core, mailbox);
	return err;
}

/* A mailbox for each direction, as mlx4_ib gives the firmware. */
struct exchange {
	struct mlx4_cmd_mailbox *request;
	struct mlx4_cmd_mailbox *reply;
};

static int exchange_begin(struct mlx4r_dev *dev, struct exchange *exchange)
{
	exchange->request = mlx4_alloc_cmd_mailbox(dev->core);
	if (IS_ERR(exchange->request))
		return PTR_ERR(exchange->request);

	exchange->reply = mlx4_alloc_cmd_mailbox(dev->core);
	if (IS_ERR(exchange->reply))
		mlx4_free_cmd_mailbox(dev->core, exchange->request);
	return PTR_ERR_OR_ZERO(exchange->reply);
}

static int exchange_run(struct mlx4r_dev *dev, struct exchange *exchange, u32 subject, u8 options)
{
	return mlx4_cmd_box(dev->core, exchange->request->dma, exchange->reply->dma, subject,
			    options, MLX4_CMD_MAD_IFC, MLX4_CMD_TIME_CLASS_C, MLX4_CMD_NATIVE);
}

static void exchange_end(struct mlx4r_dev *dev, struct exchange *exchange)
{
	mlx4_free_cmd_mailbox(dev->core, exchange->reply);
	mlx4_free_cmd_mailbox(dev->core, exchange->request);
}

static void describe_origin(const struct ib_wc *wc, const struct ib_grh *grh,
			    struct mlx4r_mad_origin *origin)
{
	origin->local_qp = cpu_to_be32(wc->qp->qp_num);
	origin->remote_qp = cpu_to_be32(wc->src_qp);
	origin->sl = FIELD_PREP(MAD_ORIGIN_SL, wc->sl);
	origin->path = wc->dlid_path_bits | (wc->wc_flags & IB_WC_GRH ? PATH_HAS_GRH : 0);
	origin->pkey_index = cpu_to_be16(wc->pkey_index);
	if (grh)
		memcpy(origin->grh, grh, sizeof(origin->grh));
}

int mlx4r_pass_mad(struct mlx4r_dev *dev, u32 port, int flags, const struct ib_wc *wc,
		   const struct ib_grh *grh, const struct ib_mad *request, struct ib_mad *reply)
{
	u32 subject = FIELD_PREP(MAD_IFC_PORT, port);
	struct exchange exchange;
	u8 options = 0;
	int err;

	err = exchange_begin(dev, &exchange);
	if (err)
		return err;

	memcpy(exchange.request->buf, request, sizeof(*request));
	if (wc) {
		describe_origin(wc, grh, exchange.request->buf + sizeof(*request));
		subject |= FIELD_PREP(MAD_IFC_SLID, ib_lid_cpu16(wc->slid));
		options |= MAD_IFC_HAS_ORIGIN;
	} else {
		/* A MAD from this host itself needs no keys. */
		flags |= IB_MAD_IGNORE_ALL;
	}
	if (flags & IB_MAD_IGNORE_MKEY)
		options |= MAD_IFC_IGNORE_MKEY;
	if (flags & IB_MAD_IGNORE_BKEY)
		options |= MAD_IFC_IGNORE_BKEY;

	err = exchange_run(dev, &exchange, subject, options);
	if (request->mad_hdr.method == IB_MGMT_METHOD_SET)
		mlx4r_ports_changed(dev);
	if (!err)
		memcpy(reply, exchange.reply->buf, sizeof(*reply));
	exchange_end(dev, &exchange);
	return err;
}

int mlx4r_get_attribute(struct mlx4r_dev *dev, u32 port, __be16 attribute, u32 modifier,
			void *value, size_t bytes)
{
	struct exchange exchange;
	struct ib_smp *smp;
	int err;

	err = exchange_begin(dev, &exchange);
	if (err)
		return err;

	smp = exchange.request->buf;
	ib_init_query_mad(smp);
	smp->attr_id = attribute;
	smp->attr_mod = cpu_to_be32(modifier);
	err = exchange_run(dev, &exchange, port, MAD_IFC_IGNORE_MKEY | MAD_IFC_IGNORE_BKEY);

	smp = exchange.reply->buf;
	if (!err)
		memcpy(value, smp->data, bytes);
	exchange_end(dev, &exchange);
	return err;
}
