// SPDX-License-Identifier: GPL-2.0
/* Forwards the firmware's traps to the SM. */
#include "port/port.h"

static void free_trap(struct ib_mad_send_buf *send_buf)
{
	struct ib_ah *ah = send_buf->ah;

	ib_free_send_mad(send_buf);
	rdma_destroy_ah(ah, 0);
}

static void mlx4r_trap_sent(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	free_trap(wc->send_buf);
}

/* The AH is not kept, so it cannot go stale when the SM moves. */
static struct ib_ah *create_sm_ah(struct ib_mad_agent *agent)
{
	struct rdma_ah_attr ah_attr = { .type = RDMA_AH_ATTR_TYPE_IB };
	struct ib_port_attr port;
	int err;

	err = ib_query_port(agent->device, agent->port_num, &port);
	if (err || !port.sm_lid)
		return ERR_PTR(err ?: -EHOSTUNREACH);

	rdma_ah_set_port_num(&ah_attr, agent->port_num);
	rdma_ah_set_dlid(&ah_attr, port.sm_lid);
	rdma_ah_set_sl(&ah_attr, port.sm_sl);
	return rdma_create_ah(agent->qp->pd, &ah_attr, RDMA_CREATE_AH_SLEEPABLE);
}

/* A trap that fails here is not lost: the firmware repeats it until the TrapRepress. */
void mlx4r_forward_trap(struct mlx4r_dev *dev, u32 port, const struct ib_mad *trap)
{
	bool is_smp = trap->mad_hdr.mgmt_class == IB_MGMT_CLASS_SUBN_LID_ROUTED;
	struct ib_mad_send_buf *send_buf;
	struct ib_mad_agent *agent;
	struct ib_ah *ah;

	guard(mutex)(&mlx4r_port(dev, port)->mutex);
	agent = mlx4r_port(dev, port)->trap_agents[is_smp ? IB_QPT_SMI : IB_QPT_GSI];
	if (!agent)
		return;

	ah = create_sm_ah(agent);
	if (IS_ERR(ah))
		return;

	send_buf = ib_create_send_mad(agent, agent->qp->qp_num, 0, false, IB_MGMT_MAD_HDR,
				      IB_MGMT_MAD_DATA, GFP_KERNEL, IB_MGMT_BASE_VERSION);
	if (IS_ERR(send_buf)) {
		rdma_destroy_ah(ah, 0);
		return;
	}

	send_buf->ah = ah;
	memcpy(send_buf->mad, trap, sizeof(*trap));
	if (ib_post_send_mad(send_buf, NULL))
		free_trap(send_buf);
}

static struct ib_mad_agent *swap_agent(struct mlx4r_port *port, enum ib_qp_type type,
				       struct ib_mad_agent *agent)
{
	guard(mutex)(&port->mutex);
	swap(port->trap_agents[type], agent);
	return agent;
}

static void mlx4r_unregister_trap_agents(struct ib_device *ibdev, void *client_data)
{
	struct ib_mad_agent *agent;
	enum ib_qp_type type;
	u32 port;

	rdma_for_each_port(ibdev, port) {
		for (type = IB_QPT_SMI; type <= IB_QPT_GSI; type++) {
			/* Unregistering waits for MAD handlers, which may need the mutex. */
			agent = swap_agent(mlx4r_port(to_mlx4r_dev(ibdev), port), type, NULL);
			if (agent)
				ib_unregister_mad_agent(agent);
		}
	}
}

static int mlx4r_register_trap_agents(struct ib_device *ibdev)
{
	struct ib_mad_agent *agent;
	enum ib_qp_type type;
	u32 port;

	/* A client is offered every driver's devices. */
	if (ibdev->ops.process_mad != mlx4r_mad_ops.process_mad)
		return -EOPNOTSUPP;

	rdma_for_each_port(ibdev, port) {
		if (!rdma_cap_ib_smi(ibdev, port))
			continue;
		for (type = IB_QPT_SMI; type <= IB_QPT_GSI; type++) {
			agent = ib_register_mad_agent(ibdev, port, type, NULL, 0, mlx4r_trap_sent,
						      NULL, NULL, 0);
			if (IS_ERR(agent)) {
				ibdev_err(ibdev, "no MAD agent for port %u: %pe\n", port, agent);
				mlx4r_unregister_trap_agents(ibdev, NULL);
				return PTR_ERR(agent);
			}
			swap_agent(mlx4r_port(to_mlx4r_dev(ibdev), port), type, agent);
		}
	}
	ib_set_client_data(ibdev, &mlx4r_trap_client, to_mlx4r_dev(ibdev));
	return 0;
}

bool mlx4r_has_trap_agents(struct mlx4r_dev *dev)
{
	return ib_get_client_data(&dev->ibdev, &mlx4r_trap_client);
}

/*
 * The MAD layer is a client of the RDMA core, which removes and adds all its clients when a
 * device changes its network namespace. As a later client, the agents go before the MAD
 * layer's ports do, and return after them.
 */
struct ib_client mlx4r_trap_client = {
	.name = KBUILD_MODNAME "_traps",
	.add = mlx4r_register_trap_agents,
	.remove = mlx4r_unregister_trap_agents,
};
