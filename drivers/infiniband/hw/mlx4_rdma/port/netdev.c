// SPDX-License-Identifier: GPL-2.0
/* A port's netdev: mlx4_en's, whose state an Ethernet port follows, or IPoIB's. */
#include <net/bonding.h>
#include <rdma/ib_addr.h>

#include "mlx4_rdma.h"
#include "hw/defs.h"

#define ETHERNET_LANES	2

/* The nearest that InfiniBand's terms come to each of the card's speeds. */
static const struct {
	u8 code;
	u8 width;
	u16 speed;
} speeds[] = {
	{ LINK_SPEED_100M, IB_WIDTH_1X, IB_SPEED_SDR },
	{ LINK_SPEED_1G, IB_WIDTH_1X, IB_SPEED_SDR },
	{ LINK_SPEED_20G, IB_WIDTH_4X, IB_SPEED_DDR },
	{ LINK_SPEED_40G, IB_WIDTH_4X, IB_SPEED_QDR },
	{ LINK_SPEED_56G, IB_WIDTH_4X, IB_SPEED_FDR },
};

/* The firmware is asked, since ethtool needs the RTNL and a caller may hold that. */
static int read_speed(struct mlx4r_dev *dev, u32 port, struct ib_port_attr *attr)
{
	u32 card_port = READ_ONCE(mlx4r_port(dev, port)->speaks_for) ?: port;
	u8 reply[IB_SMP_DATA_SIZE];
	size_t i;
	int err;

	err = mlx4r_ask(dev, port, MLX4R_ASK_ETHERNET_LINK, card_port, reply);
	if (err)
		return err;

	/* The other codes are kinds of 10 Gb/s. */
	attr->active_width = IB_WIDTH_1X;
	attr->active_speed = IB_SPEED_QDR;
	for (i = 0; i < ARRAY_SIZE(speeds); i++) {
		if ((reply[LINK_SPEED_BYTE] & LINK_SPEED_CODE) == speeds[i].code) {
			attr->active_width = speeds[i].width;
			attr->active_speed = speeds[i].speed;
		}
	}
	return 0;
}

int mlx4r_query_ethernet(struct mlx4r_dev *dev, u32 number, struct ib_port_attr *attr)
{
	const struct mlx4r_port *port = mlx4r_port(dev, number);
	bool active = READ_ONCE(port->active);

	attr->state = active ? IB_PORT_ACTIVE : IB_PORT_DOWN;
	attr->phys_state = active ? IB_PORT_PHYS_STATE_LINK_UP : IB_PORT_PHYS_STATE_DISABLED;
	attr->active_mtu = READ_ONCE(port->active_mtu) ?: IB_MTU_256;
	attr->max_mtu = IB_MTU_4096;
	attr->max_vl_num = ETHERNET_LANES;
	attr->port_cap_flags = IB_PORT_CM_SUP;
	attr->ip_gids = true;
	return read_speed(dev, number, attr);
}

static struct net_device *bond_of(struct mlx4r_dev *dev)
{
	struct net_device *master;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(dev->ports); i++) {
		master = dev->ports[i].netdev ? netdev_master_upper_dev_get(dev->ports[i].netdev) :
						NULL;
		if (master && netif_is_bond_master(master))
			return master;
	}
	return NULL;
}

/* The core takes a bond's GIDs away from a port whose netdev is the idle slave. */
static u32 working_slave(struct mlx4r_dev *dev, struct net_device *bond)
{
	struct net_device *active;

	rcu_read_lock();
	active = bond_option_active_slave_get_rcu(netdev_priv(bond));
	rcu_read_unlock();
	return active && active == mlx4r_port(dev, 2)->netdev ? 2 : 1;
}

static void set_port_netdev(struct mlx4r_dev *dev, u32 port, struct net_device *netdev)
{
	rcu_assign_pointer(mlx4r_port(dev, port)->public_netdev, netdev);
	ib_device_set_netdev(&dev->ibdev, netdev, port);
}

static struct net_device *mlx4r_get_netdev(struct ib_device *ibdev, u32 port)
{
	struct net_device *netdev;

	guard(rcu)();
	netdev = rcu_dereference(mlx4r_port(to_mlx4r_dev(ibdev), port)->public_netdev);
	dev_hold(netdev);
	return netdev;
}

/* An InfiniBand port's netdev is IPoIB's parent interface, not one of its P_Key children. */
static void ipoib_event(struct mlx4r_dev *dev, u32 port, struct net_device *netdev,
			unsigned long event)
{
	if (!rdma_is_port_valid(&dev->ibdev, port) || mlx4r_port_is_ethernet(dev, port))
		return;

	if (event == NETDEV_REGISTER && dev_get_iflink(netdev) == netdev->ifindex)
		set_port_netdev(dev, port, netdev);
	else if (event == NETDEV_UNREGISTER &&
		 netdev == rcu_access_pointer(mlx4r_port(dev, port)->public_netdev))
		set_port_netdev(dev, port, NULL);
}

static void follow(struct mlx4r_dev *dev, u32 number)
{
	struct net_device *bond = mlx4_is_bonded(dev->core) ? bond_of(dev) : NULL;
	u32 slave = bond ? working_slave(dev, bond) : number;
	struct mlx4r_port *port = mlx4r_port(dev, number);
	struct net_device *link = bond ?: port->netdev;
	bool active = link && netif_running(link) && netif_carrier_ok(link);

	set_port_netdev(dev, number, mlx4r_port(dev, slave)->netdev);
	WRITE_ONCE(port->speaks_for, slave);
	WRITE_ONCE(port->active_mtu, link ? iboe_get_mtu(link->mtu) : 0);
	if (active == port->active)
		return;

	WRITE_ONCE(port->active, active);
	mlx4r_port_events(dev, number, BIT(active ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR));
}

static int netdev_event(struct notifier_block *notifier, unsigned long event, void *info)
{
	struct mlx4r_dev *dev = container_of(notifier, struct mlx4r_dev, netdev_notifier);
	struct net_device *netdev = netdev_notifier_info_to_dev(info);
	u32 number = netdev->dev_port + 1;
	bool on_card = netdev->dev.parent == dev->ibdev.dev.parent && number <= MLX4_MAX_PORTS;
	bool ours = on_card && netdev->type == ARPHRD_ETHER && mlx4r_port_is_ethernet(dev, number);

	if (on_card && netdev->type == ARPHRD_INFINIBAND)
		ipoib_event(dev, number, netdev, event);
	if (ours) {
		struct mlx4r_port *port = mlx4r_port(dev, number);

		if (event == NETDEV_REGISTER || event == NETDEV_UNREGISTER)
			port->netdev = event == NETDEV_REGISTER ? netdev : NULL;
		atomic64_set(&port->mac, ether_addr_to_u64(netdev->dev_addr));
	}

	if (mlx4_is_bonded(dev->core) && (ours || netif_is_bond_master(netdev)))
		follow(dev, 1);
	else if (ours && rdma_is_port_valid(&dev->ibdev, number))
		follow(dev, number);
	return NOTIFY_DONE;
}

int mlx4r_netdevs_follow(struct mlx4r_dev *dev)
{
	u32 port;

	for (port = 1; port <= dev->core->caps.num_ports; port++)
		atomic64_set(&mlx4r_port(dev, port)->mac, dev->core->caps.def_mac[port]);

	dev->netdev_notifier.notifier_call = netdev_event;
	/* The core's own notifier makes GIDs, and must find each port tied to its netdev. */
	dev->netdev_notifier.priority = 1;
	return register_netdevice_notifier(&dev->netdev_notifier);
}

/* This is told that each netdev has gone, and so lets go of them. */
void mlx4r_netdevs_leave(struct mlx4r_dev *dev)
{
	unregister_netdevice_notifier(&dev->netdev_notifier);
}

/*
 * SMC-R on Linux 6.1 calls this operation itself, and ignores ib_device_set_netdev(). A card
 * without Ethernet omits it, because ksmbd then also finds IPoIB's child interfaces.
 */
const struct ib_device_ops mlx4r_netdev_ops = {
	.get_netdev = mlx4r_get_netdev,
};
