/* SPDX-License-Identifier: GPL-2.0 */
/* The headers that quick-cc precompiles: those that most files of the kernel include. */
#include <linux/compiler-version.h>
#include <linux/kconfig.h>
#include <linux/compiler_types.h>

/* For the messages of inline functions. file-names.h then sets each file's own. */
#define KBUILD_MODNAME "kernel"

#include <linux/device.h>
#include <linux/fs.h>
#include <linux/interrupt.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/pagemap.h>
#include <linux/sched/signal.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#ifdef NETWORK_HEADERS
#include <linux/netdevice.h>
#include <net/ip.h>
#include <net/sock.h>
#ifdef MODULE
#include <rdma/ib_verbs.h>
#endif
#endif
