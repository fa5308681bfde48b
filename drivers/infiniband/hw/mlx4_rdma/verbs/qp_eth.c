// SPDX-License-Identifier: GPL-2.0
/* What a QP holds on an Ethernet port: a source MAC, a VLAN, and perhaps a counter. */
#include <linux/etherdevice.h>
#include <linux/if_vlan.h>
#include <rdma/ib_cache.h>

#include "verbs/qp.h"

static atomic_t *slot_connections(struct mlx4r_dev *dev, const struct mlx4r_link *link)
{
	return &mlx4r_port(dev, link->port)->gids.connections[link->gid_slot];
}

static void release_link(struct mlx4r_dev *dev, struct mlx4r_link *link)
{
	if (!link->port)
		return;

	if (link->holds_gid)
		atomic_dec(slot_connections(dev, link));
	if (link->tagged)
		mlx4_unregister_vlan(dev->core, link->port, link->vlan);
	mlx4_unregister_mac(dev->core, link->port, link->mac);
	link->port = 0;
}

static int claim_link(struct mlx4r_dev *dev, u32 port, struct mlx4r_link *link)
{
	int index, err;

	index = mlx4_register_mac(dev->core, port, link->mac);
	if (index < 0)
		return index;
	link->mac_index = index;

	if (link->tagged) {
		err = mlx4_register_vlan(dev->core, port, link->vlan, &index);
		if (err) {
			mlx4_unregister_mac(dev->core, port, link->mac);
			return err;
		}
		link->vlan_index = index;
	}
	link->port = port;
	return 0;
}

/* A connection's source is the netdev that its GID belongs to. */
static int claim_for_address(struct mlx4r_dev *dev, u32 port, const struct rdma_ah_attr *address,
			     struct mlx4r_link *link)
{
	const struct ib_gid_attr *source = rdma_ah_read_grh(address)->sgid_attr;
	u8 mac[ETH_ALEN] __aligned(2);
	int err;

	if (address->type != RDMA_AH_ATTR_TYPE_ROCE || !source || source->port_num != port)
		return -EINVAL;

	err = rdma_read_gid_l2_fields(source, &link->vlan, mac);
	if (err)
		return err;

	link->mac = ether_addr_to_u64(mac);
	link->tagged = link->vlan < VLAN_N_VID;
	link->gid_slot = mlx4r_gid_slot(dev, source);
	link->over_udp = source->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP;
	err = claim_link(dev, port, link);
	if (err)
		return err;

	link->holds_gid = true;
	atomic_inc(slot_connections(dev, link));
	return 0;
}

static bool changes_link(const struct mlx4r_transition *step)
{
	return (step->mask & IB_QP_AV) ||
	       (step->traits->type == IB_QPT_UD && step->next.state == IB_QPS_RTR);
}

/*
 * A bond's UD and raw packet QPs take its two ports in turn. An RSS QP sends nothing, and
 * must name the same port as its WQs.
 */
static u8 choose_card_port(struct mlx4r_dev *dev, const struct mlx4r_qp *qp, u32 port)
{
	if (!mlx4_is_bonded(dev->core) || qp->eth.rss)
		return port;
	return (u32)atomic_inc_return(&dev->bond_turn) % MLX4_MAX_PORTS + 1;
}

/* A connected QP hears no multicast, and could leave the counter's port. */
static bool needs_counter(struct mlx4r_qp *qp, const struct mlx4r_transition *step)
{
	return step->next.state == IB_QPS_RTR && qp->blocks_own_multicast &&
	       !(step->mask & IB_QP_AV) &&
	       (step->caps->flags2 & MLX4_DEV_CAP_FLAG2_LB_SRC_CHK);
}

int mlx4r_link_prepare(struct mlx4r_qp *qp, const struct mlx4r_transition *step,
		       struct mlx4r_ethernet *next)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(qp->ibqp.device);
	u32 port = step->next.port, counter;
	int err = 0;

	if (step->mask & IB_QP_PORT)
		next->card_port = choose_card_port(dev, qp, port);

	if (changes_link(step)) {
		next->link = (struct mlx4r_link) {
			.mac = atomic64_read(&mlx4r_port(dev, next->card_port)->mac),
		};
		err = step->mask & IB_QP_AV ?
		      claim_for_address(dev, port, &step->attr->ah_attr, &next->link) :
		      claim_link(dev, next->card_port, &next->link);
	}
	if (err || !needs_counter(qp, step))
		return err;

	err = mlx4r_counter_claim(dev, port, &counter);
	if (err) {
		mlx4r_link_settle(qp, step, next, false);
		return err;
	}
	next->has_counter = true;
	next->counter = counter;
	return 0;
}

void mlx4r_link_settle(struct mlx4r_qp *qp, const struct mlx4r_transition *step,
		       struct mlx4r_ethernet *next, bool made)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(qp->ibqp.device);

	if (changes_link(step))
		release_link(dev, made ? &qp->eth.link : &next->link);
	if (made)
		qp->eth = *next;
	else if (next->has_counter && !qp->eth.has_counter)
		mlx4r_counter_release(dev, step->next.port, next->counter);
}

void mlx4r_link_release(struct mlx4r_qp *qp)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(qp->ibqp.device);

	release_link(dev, &qp->eth.link);
	if (qp->eth.has_counter)
		mlx4r_counter_release(dev, qp->settings.port, qp->eth.counter);
	qp->eth.has_counter = false;
}
