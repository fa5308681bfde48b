/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The device and its ports.
 *
 * Locks, outermost first:
 *
 *	qp->mutex
 *	cq->resize_mutex
 *	dev->flush_lock
 *	cq->lock
 *	srq->lock, or the lock of a ring
 *
 * A ring's lock is also taken under that of dev->polled_qps, and a memo's under
 * port->mutex. The others are taken alone, or under qp->mutex. Posting takes the
 * lock of its own ring and no other.
 *
 * An event never meets a freed object. mlx4_core calls back while it holds a
 * reference to the CQ, SRQ or QP, or from an interrupt that it waits for, and
 * its function that frees the object returns only after that. A QP's events go
 * on to a work item inside the QP, which is cancelled next.
 */
#ifndef MLX4R_DEVICE_H
#define MLX4R_DEVICE_H

#include <linux/mlx4/device.h>
#include <linux/mlx4/doorbell.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_smi.h>
#include <rdma/ib_verbs.h>

#include "compat/compat.h"
#include "hw/qpc_eth.h"
#include "hw/gid_table.h"
#include "port/memo.h"

/* A QP's context has eight bits for its counter. */
#define MLX4R_COUNTERS	256
#define NO_COUNTER	(-1)

enum { MLX4R_RX_PACKETS, MLX4R_RX_BYTES, MLX4R_TX_PACKETS, MLX4R_TX_BYTES, MLX4R_TRAFFIC_COUNTS };

struct mlx4r_traffic {
	/* That of the QPs that have none of their own, or negative */
	int counter;
	/* Guards what follows. */
	struct mutex mutex;
	DECLARE_BITMAP(claimed, MLX4R_COUNTERS);
	u32 holders[MLX4R_COUNTERS];
	struct mlx4_counter released;
	/* The RDMA core adds to the port's sums its own counters, and what its past ones saw. */
	DECLARE_BITMAP(in_core, MLX4R_COUNTERS);
	u64 core_history[MLX4R_TRAFFIC_COUNTS];
};

enum mlx4r_question {
	MLX4R_ASK_STATE,
	MLX4R_ASK_VENDOR_SPEED,
	MLX4R_ASK_PREFIX,
	MLX4R_ASK_GUIDS,
	MLX4R_ASK_PKEYS,
	MLX4R_ASK_ETHERNET_LINK,
	MLX4R_QUESTIONS
};

struct mlx4r_port {
	/* Serializes changes of the capability mask, and guards @trap_agents. */
	struct mutex mutex;
	struct ib_mad_agent *trap_agents[IB_QPT_GSI + 1];
	/* From SL to VL, for the headers of QP1 */
	atomic64_t lanes;
	/* A bit for each type of event that came before the device was registered */
	unsigned long early_events;
	struct mlx4r_traffic traffic;
	struct mlx4r_memo memos[MLX4R_QUESTIONS];
	/* 0 if unknown. On InfiniBand it is from the last query of the port. */
	enum ib_mtu active_mtu;
	/* What the RDMA core is told: IPoIB's, mlx4_en's, or a bond's active slave */
	struct net_device __rcu *public_netdev;

	/* On Ethernet. All but the GIDs change under the RTNL. */
	struct mlx4r_gid_table gids;
	struct net_device *netdev;
	atomic64_t mac;
	u8 speaks_for;		/* the port that carries the traffic; in a bond, either */
	bool active;
};

struct mlx4r_dev {
	struct ib_device ibdev;
	struct mlx4_dev *core;
	struct ib_node_info node;
	/* Guards ibdev.node_desc against its writers. */
	struct mutex description_mutex;

	struct mlx4_uar uar;
	void __iomem *doorbells;
	/* Keeps the halves of a CQ doorbell together where a write has 32 bits. */
	spinlock_t doorbell_lock;
	/* QPN to struct mlx4r_polled_qp. On Linux 6.1 its lock nests in an IRQ-safe one. */
	struct xarray polled_qps;
	/* The destroyed QP whose ICM is still mapped, or 0 */
	u32 icm_pin_qpn;
	/* Keeps a doorbell record from going while an operator reads it. */
	struct mutex records_mutex;

	struct notifier_block notifier;
	struct notifier_block netdev_notifier;
	atomic_t bond_turn;
	struct workqueue_struct *qp_events;
	/* Serializes the calls of CQs' handlers that software makes for a dead card. */
	spinlock_t flush_lock;
	/* Guards @announcing, and each port's early_events. */
	spinlock_t event_lock;
	bool announcing;
	atomic_t port_epoch;

	struct mlx4r_port ports[MLX4_MAX_PORTS];
};

struct mlx4r_pd {
	struct ib_pd ibpd;
	u32 number;
};

struct mlx4r_xrcd {
	struct ib_xrcd ibxrcd;
	u32 number;
	/* The card wants a PD and a CQ for a target QP, which verbs gives neither. */
	u32 pd;
	struct ib_cq *cq;
};

static inline struct mlx4r_dev *to_mlx4r_dev(struct ib_device *ibdev)
{
	return container_of(ibdev, struct mlx4r_dev, ibdev);
}

static inline struct mlx4r_xrcd *to_mlx4r_xrcd(struct ib_xrcd *ibxrcd)
{
	return container_of(ibxrcd, struct mlx4r_xrcd, ibxrcd);
}

static inline struct mlx4r_port *mlx4r_port(struct mlx4r_dev *dev, u32 port)
{
	return &dev->ports[port - 1];
}

static inline bool mlx4r_port_is_ethernet(const struct mlx4r_dev *dev, u32 port)
{
	return mlx4r_is_ethernet(&dev->core->caps, port);
}

/* Outdates every memo. Call it after a change, and before telling anyone. */
static inline void mlx4r_ports_changed(struct mlx4r_dev *dev)
{
	atomic_inc_return(&dev->port_epoch);	/* for the barrier that it implies */
}

/* It has been reset, or has gone. All its objects went with it, and its DMA has ended. */
static inline bool mlx4r_card_is_dead(const struct mlx4r_dev *dev)
{
	return READ_ONCE(dev->core->persist->state) & MLX4_DEVICE_STATE_INTERNAL_ERROR;
}

static inline u32 mlx4r_pd_number(struct ib_pd *ibpd)
{
	return container_of(ibpd, struct mlx4r_pd, ibpd)->number;
}

static inline int mlx4r_refuse(struct mlx4r_dev *dev, const char *verb,
			       const struct mlx4r_refusal *why)
{
	if (why->max)
		ibdev_dbg(&dev->ibdev, "%s: %s is %llu, not from %llu to %llu\n", verb, why->field,
			  why->value, why->min, why->max);
	else
		ibdev_dbg(&dev->ibdev, "%s: %s cannot be %#llx\n", verb, why->field, why->value);
	return -EINVAL;
}

/* Each file offers its own verbs. */
extern const struct ib_device_ops mlx4r_device_ops, mlx4r_port_ops, mlx4r_mad_ops;
extern const struct ib_device_ops mlx4r_ucontext_ops, mlx4r_pd_ops, mlx4r_xrcd_ops, mlx4r_ah_ops;
extern const struct ib_device_ops mlx4r_mr_ops, mlx4r_fast_mr_ops, mlx4r_mw_ops;
extern const struct ib_device_ops mlx4r_cq_ops, mlx4r_poll_ops, mlx4r_srq_ops;
extern const struct ib_device_ops mlx4r_qp_ops, mlx4r_qp_state_ops, mlx4r_mcast_ops;
extern const struct ib_device_ops mlx4r_send_ops, mlx4r_recv_ops;
extern const struct ib_device_ops mlx4r_counter_ops, mlx4r_qp_counter_ops, mlx4r_resource_ops;
extern const struct ib_device_ops mlx4r_gid_ops, mlx4r_wq_ops, mlx4r_rss_ops, mlx4r_flow_ops;
extern const struct ib_device_ops mlx4r_netdev_ops;

/* device.c */
int mlx4r_read_identity(struct mlx4r_dev *dev);

/* firmware.c */
int mlx4r_command(struct mlx4r_dev *dev, u16 opcode, u32 subject, const void *input, size_t bytes);
/* @wc and @grh say where the MAD came from, and may be NULL. */
int mlx4r_pass_mad(struct mlx4r_dev *dev, u32 port, int flags, const struct ib_wc *wc,
		   const struct ib_grh *grh, const struct ib_mad *request, struct ib_mad *reply);
/*
 * Asks the card's SMA, and keeps the first @bytes of the attribute. Stock software never
 * looks at the MAD's status, so its value is unknown. An attribute that the firmware lacks
 * reads as the zeros of the request.
 */
int mlx4r_get_attribute(struct mlx4r_dev *dev, u32 port, __be16 attribute, u32 modifier,
			void *value, size_t bytes);
/* Keeps the first @bytes of the reply to QUERY_PORT. */
int mlx4r_get_link(struct mlx4r_dev *dev, u32 port, void *value, size_t bytes);

/* ask.c */
/* @reply has IB_SMP_DATA_SIZE bytes, and may come from a memo. */
int mlx4r_ask(struct mlx4r_dev *dev, u32 port, enum mlx4r_question question, u32 modifier,
	      void *reply);

/* port.c */
void mlx4r_port_init(struct mlx4r_port *port);
void mlx4r_read_lanes(struct mlx4r_dev *dev, u32 port);

/* netdev.c */
int mlx4r_netdevs_follow(struct mlx4r_dev *dev);
void mlx4r_netdevs_leave(struct mlx4r_dev *dev);
int mlx4r_query_ethernet(struct mlx4r_dev *dev, u32 number, struct ib_port_attr *attr);

/* gid.c */
u8 mlx4r_gid_slot(struct mlx4r_dev *dev, const struct ib_gid_attr *attr);

/* placeholder.c */
void mlx4r_icm_unpin(struct mlx4r_dev *dev);

/* counters.c */
struct rdma_hw_stats *mlx4r_alloc_port_counters(struct ib_device *ibdev, u32 port);

/* traffic.c */
void mlx4r_traffic_start(struct mlx4r_dev *dev);
void mlx4r_traffic_stop(struct mlx4r_dev *dev);
int mlx4r_counter_claim(struct mlx4r_dev *dev, u32 port, u32 *index);
void mlx4r_counter_hold(struct mlx4r_dev *dev, u32 port, u32 index);
/* Undoes a claim or a hold. */
void mlx4r_counter_release(struct mlx4r_dev *dev, u32 port, u32 index);
/* For a counter of the RDMA core's, which has reported @seen by its end. */
int mlx4r_counter_lend(struct mlx4r_dev *dev, u32 port, u32 *index);
void mlx4r_counter_take_back(struct mlx4r_dev *dev, u32 port, u32 index, const u64 *seen);
/* Each fills in MLX4R_TRAFFIC_COUNTS values. The port's leave out what the core will add. */
int mlx4r_counter_read(struct mlx4r_dev *dev, u32 index, u64 *counts);
int mlx4r_traffic_read(struct mlx4r_dev *dev, u32 port, u64 *counts);
int mlx4r_traffic_sum(struct mlx4r_dev *dev, u32 port, struct mlx4_counter *sum);

/* pma.c: returns what process_mad does. */
int mlx4r_pma_answer(struct mlx4r_dev *dev, u32 port, const struct ib_mad *in, struct ib_mad *out);

/* event.c */
void mlx4r_events_announce(struct mlx4r_dev *dev);
/* Tells the RDMA core no more, but still hears of a fatal error. */
void mlx4r_events_hush(struct mlx4r_dev *dev);
/* @events has a bit for each enum ib_event_type. */
void mlx4r_port_events(struct mlx4r_dev *dev, u32 port, unsigned long events);

/* flush.c */
void mlx4r_flush_all(struct mlx4r_dev *dev);

/* trap.c */
extern struct ib_client mlx4r_trap_client;
bool mlx4r_has_trap_agents(struct mlx4r_dev *dev);
void mlx4r_trap_forward(struct mlx4r_dev *dev, u32 port, const struct ib_mad *trap);

#endif
