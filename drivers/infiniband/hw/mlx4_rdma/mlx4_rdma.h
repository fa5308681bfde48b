/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The device and its ports.
 *
 * Lock order, outermost first:
 *
 *	dev->proxy_mutex
 *	qp->mutex
 *	cq->resize_mutex
 *	dev->flush_lock
 *	cq->lock
 *	srq->free_lock, qp->sq.lock or qp->rq.lock
 *
 * qp->sq.lock and qp->rq.lock also nest in dev->kernel_qps_lock, and a port cache
 * entry's lock in port->mutex. All other locks are taken alone, or under qp->mutex. Posting
 * takes only the lock of its own queue. sriov/pf.h has the lock of an SR-IOV PF.
 *
 * An event never meets a freed object. mlx4_core calls an event handler while it holds a
 * reference to the CQ, SRQ or QP, or from an interrupt that it synchronizes with, and its
 * mlx4_*_free() returns only after that. A QP's events then go to a work item inside the QP,
 * which destroy_qp cancels next.
 */
#ifndef MLX4_RDMA_H
#define MLX4_RDMA_H

#include <linux/mlx4/doorbell.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_smi.h>

#include "compat/compat.h"
#include "hw/caps.h"
#include "hw/defs.h"
#include "hw/gid_table.h"
#include "hw/refusal.h"

/* A QP context has eight bits for its counter index. */
#define MLX4R_MAX_COUNTERS	256
#define MLX4R_NO_COUNTER	(-1)

/* Among the bits for enum ib_event_type: the SM has changed the port's GUID table. */
#define MLX4R_EVENT_GUID_TABLE	31

/* The values of one hardware counter */
enum { MLX4R_RX_PACKETS, MLX4R_RX_BYTES, MLX4R_TX_PACKETS, MLX4R_TX_BYTES, MLX4R_COUNTER_VALUES };

/* A port's share of the HCA's packet and byte counters */
struct mlx4r_counter_pool {
	int default_counter;	/* index for QPs without their own counter; < 0 if none */
	/* Protects the fields below. */
	struct mutex mutex;
	DECLARE_BITMAP(allocated, MLX4R_MAX_COUNTERS);
	u32 refcount[MLX4R_MAX_COUNTERS];
	struct mlx4_counter freed_sum;
	/* The RDMA core adds bound counters to the port's itself, also after they are freed. */
	DECLARE_BITMAP(bound, MLX4R_MAX_COUNTERS);
	u64 bound_history[MLX4R_COUNTER_VALUES];
};

enum mlx4r_port_attr {
	MLX4R_ATTR_PORT_INFO,
	MLX4R_ATTR_EXT_PORT_INFO,
	MLX4R_ATTR_GID_PREFIX,	/* PortInfo again, but valid in any port state */
	MLX4R_ATTR_GUID_INFO,
	MLX4R_ATTR_PKEY_TABLE,
	MLX4R_ATTR_ETH_LINK,	/* the start of QUERY_PORT's mailbox */
	MLX4R_NUM_PORT_ATTRS
};

struct mlx4r_cache_time {
	u32 generation;		/* of dev->port_cache_generation */
	unsigned long time;	/* in jiffies */
};

struct mlx4r_cache_entry {
	/* Protects the fields below. */
	spinlock_t lock;
	bool valid;
	struct mlx4r_cache_time timestamp;
	u32 modifier;
	u8 data[IB_SMP_DATA_SIZE];
};

struct mlx4r_port {
	/* Serializes capability mask changes and SLtoVL reads, and protects @trap_agents. */
	struct mutex mutex;
	struct ib_mad_agent *trap_agents[IB_QPT_GSI + 1];
	atomic64_t sl2vl;	/* for the LRH of sends on QP1 */
	/* A bit for each enum ib_event_type that arrived before the device was registered */
	unsigned long early_events;
	struct mlx4r_counter_pool counters;
	struct mlx4r_cache_entry cache[MLX4R_NUM_PORT_ATTRS];
	/* 0 if unknown. On InfiniBand, from the last query_port. */
	enum ib_mtu active_mtu;
	/* The netdev that the RDMA core is given: IPoIB's, mlx4_en's, or a bond's active slave */
	struct net_device __rcu *rdma_netdev;
	/* Under SR-IOV, for QP0 and QP1: a struct mlx4r_proxy_prefix for each receive WQE */
	struct mlx4_buf proxy_prefixes[IB_QPT_GSI + 1];
	struct ib_qp *proxy_qp1;	/* under dev->proxy_mutex */

	/* Ethernet only. All but @gids change under the RTNL. */
	struct mlx4r_gid_table gids;
	struct net_device *netdev;
	atomic64_t mac;
	u8 active_slave_port;	/* in a bond; otherwise the port's own number */
	bool active;
};

/* The MPT and MTTs of the last large MR that was deregistered; see verbs/icm_pin.c */
struct mlx4r_mr_pin {
	/* Protects the next three. */
	struct mutex mutex;
	struct mlx4_mr mmr;
	bool held;
	u32 frees;
	struct delayed_work expiry;
};

struct mlx4r_dev {
	struct ib_device ibdev;
	struct mlx4_dev *mdev;
	struct ib_node_info node_info;
	/* Protects ibdev.node_desc. */
	struct mutex node_desc_mutex;

	/* The UAR of kernel QPs and CQs */
	struct mlx4_uar uar;
	void __iomem *uar_map;
	/* Keeps the two halves of a CQ doorbell together on 32-bit systems. */
	spinlock_t uar_lock;
	/* The doorbell records of kernel queues, each in a cache line of its own */
	struct dma_pool *db_pool;
	/* Protects @kernel_qps. On Linux 6.1 it nests in an IRQ-safe lock. */
	spinlock_t kernel_qps_lock;
	struct list_head kernel_qps;
	/* The range of QPNs for IPoIB under managed steering, or 0, and the offsets in use */
	u32 netif_qpn_base;
	struct ida netif_qpns;
	/* The destroyed QP whose ICM is still mapped, or 0 */
	u32 icm_pin_qpn;
	struct mlx4r_mr_pin mr_pin;
	/* Keeps a doorbell record from being freed while restrack reads it. */
	struct mutex db_mutex;

	struct notifier_block event_notifier;
	struct notifier_block netdev_notifier;
	atomic_t bond_next_port;
	struct workqueue_struct *qp_event_wq;
	/* Serializes the calls of completion handlers that the software flush makes. */
	spinlock_t flush_lock;
	/* Protects @events_enabled and each port's early_events. */
	spinlock_t event_lock;
	bool events_enabled;
	atomic_t port_cache_generation;
	/* On a secure host, reads the SLtoVL tables again. Runs on @qp_event_wq. */
	struct work_struct sl2vl_work;

	/* The HCA's two ports are one RDMA port. Under SR-IOV they stay two, even in a bond. */
	bool bonded;
	/* Keeps a proxy QP1 from being destroyed while it follows its netdev's MAC. */
	struct mutex proxy_mutex;
	struct notifier_block proxy_notifier;
	/* Only on an SR-IOV PF: its state, and the function that tells it of port events */
	struct mlx4r_pf *pf;
	void (*pf_port_event)(struct mlx4r_pf *pf, u32 port, unsigned long events);
	struct dentry *functions_file;

	struct mlx4r_port ports[MLX4_MAX_PORTS];
};

static inline struct mlx4r_dev *to_mlx4r_dev(struct ib_device *ibdev)
{
	return container_of(ibdev, struct mlx4r_dev, ibdev);
}

static inline struct mlx4r_port *mlx4r_port(struct mlx4r_dev *dev, u32 port)
{
	return &dev->ports[port - 1];
}

static inline bool mlx4r_port_is_eth(const struct mlx4r_dev *dev, u32 port)
{
	return mlx4r_is_eth(&dev->mdev->caps, port);
}

/* An RDMA port receives on the physical ports from @port to this one: in a bond, on both. */
static inline u32 mlx4r_last_phys_port(struct mlx4r_dev *dev, u32 port)
{
	return dev->bonded ? MLX4_MAX_PORTS : port;
}

/* Call after a port may have changed, and before dispatching the event. */
static inline void mlx4r_port_cache_invalidate(struct mlx4r_dev *dev)
{
	atomic_inc_return(&dev->port_cache_generation);	/* for the barrier that it implies */
}

/* The HCA has been reset or removed. All its objects are gone, and its DMA has ended. */
static inline bool mlx4r_had_fatal_error(const struct mlx4r_dev *dev)
{
	return READ_ONCE(dev->mdev->persist->state) & MLX4_DEVICE_STATE_INTERNAL_ERROR;
}

#endif
