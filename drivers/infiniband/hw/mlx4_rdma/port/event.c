// SPDX-License-Identifier: GPL-2.0
/* Passes the events of the card and its ports on to the RDMA core. */
#include "compat/bind.h"
#include "trace.h"

#define PORT_STATE_EVENTS	(BIT(IB_EVENT_PORT_ACTIVE) | BIT(IB_EVENT_PORT_ERR))

static void dispatch(struct mlx4r_dev *dev, u32 port, unsigned long events)
{
	struct ib_event event = { .device = &dev->ibdev, .element.port_num = port };
	unsigned int type;

	for_each_set_bit(type, &events, BITS_PER_LONG) {
		event.event = type;
		trace_mlx4_rdma_async_event(&event, port);
		ib_dispatch_event(&event);
	}
}

void mlx4r_port_events(struct mlx4r_dev *dev, u32 port, unsigned long events)
{
	unsigned long *early, irqs;

	if (!rdma_is_port_valid(&dev->ibdev, port))
		return;

	mlx4r_ports_changed(dev);
	spin_lock_irqsave(&dev->event_lock, irqs);
	if (dev->announcing) {
		dispatch(dev, port, events);
	} else {
		/* The core cannot take events yet. Of a port's states only the last matters. */
		early = &mlx4r_port(dev, port)->early_events;
		if (events & PORT_STATE_EVENTS)
			*early &= ~PORT_STATE_EVENTS;
		*early |= events;
	}
	spin_unlock_irqrestore(&dev->event_lock, irqs);
}

static unsigned long port_info_events(__be32 changed)
{
	u32 changes = be32_to_cpu(changed);
	unsigned long events = 0;

	if (changes & MLX4_EQ_PORT_INFO_LID_CHANGE_MASK)
		events |= BIT(IB_EVENT_LID_CHANGE);
	if (changes & MSTR_SM_CHANGE_MASK)
		events |= BIT(IB_EVENT_SM_CHANGE);
	if (changes & MLX4_EQ_PORT_INFO_GID_PFX_CHANGE_MASK)
		events |= BIT(IB_EVENT_GID_CHANGE);
	if (changes & MLX4_EQ_PORT_INFO_CLIENT_REREG_MASK)
		events |= BIT(IB_EVENT_CLIENT_REREGISTER);
	return events;
}

static void management_changed(struct mlx4r_dev *dev, const struct mlx4_eqe *eqe)
{
	const typeof(eqe->event.port_mgmt_change) *change = &eqe->event.port_mgmt_change;
	u32 port = change->port;

	if (!rdma_is_port_valid(&dev->ibdev, port))
		return;

	switch (eqe->subtype) {
	case MLX4_DEV_PMC_SUBTYPE_PORT_INFO:
		mlx4r_port_events(dev, port,
				  port_info_events(change->params.port_info.changed_attr));
		break;
	case MLX4_DEV_PMC_SUBTYPE_GUID_INFO:
		mlx4r_port_events(dev, port, BIT(IB_EVENT_GID_CHANGE));
		break;
	case MLX4_DEV_PMC_SUBTYPE_PKEY_TABLE:
		mlx4r_port_events(dev, port, BIT(IB_EVENT_PKEY_CHANGE));
		break;
	case MLX4_DEV_PMC_SUBTYPE_SL_TO_VL_MAP:
		atomic64_set(&mlx4r_port(dev, port)->lanes,
			     get_unaligned_be64(change->params.sl2vl_tbl_change_info.sl2vl_table));
		break;
	}
}

/* An Ethernet port's state is its netdev's. */
static void link_changed(struct mlx4r_dev *dev, u32 port, enum ib_event_type type)
{
	if (rdma_is_port_valid(&dev->ibdev, port) && !mlx4r_port_is_ethernet(dev, port))
		mlx4r_port_events(dev, port, BIT(type));
}

void mlx4r_core_event(struct mlx4r_dev *dev, enum mlx4_dev_event event, const void *detail)
{
	switch (event) {
	case MLX4_DEV_EVENT_PORT_UP:
		link_changed(dev, *(const int *)detail, IB_EVENT_PORT_ACTIVE);
		break;
	case MLX4_DEV_EVENT_PORT_DOWN:
		link_changed(dev, *(const int *)detail, IB_EVENT_PORT_ERR);
		break;
	case MLX4_DEV_EVENT_PORT_MGMT_CHANGE:
		management_changed(dev, detail);
		break;
	case MLX4_DEV_EVENT_CATASTROPHIC_ERROR:
		mlx4r_flush_all(dev);
		/* This is about no port, and its listeners ignore the number. */
		mlx4r_port_events(dev, 1, BIT(IB_EVENT_DEVICE_FATAL));
		break;
	default:
		break;
	}
}

void mlx4r_events_announce(struct mlx4r_dev *dev)
{
	u32 port;

	spin_lock_irq(&dev->event_lock);
	dev->announcing = true;
	rdma_for_each_port(&dev->ibdev, port)
		dispatch(dev, port, mlx4r_port(dev, port)->early_events);
	spin_unlock_irq(&dev->event_lock);
}

void mlx4r_events_hush(struct mlx4r_dev *dev)
{
	spin_lock_irq(&dev->event_lock);
	dev->announcing = false;
	spin_unlock_irq(&dev->event_lock);

	/* NVMe waits out its timeouts if it hears of the removal before it sees the flushes. */
	flush_workqueue(dev->qp_events);
}
