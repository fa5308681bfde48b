/* SPDX-License-Identifier: GPL-2.0 */
/* Serves one PCI function to one QEMU at a time, over a vfio-user socket. */
#ifndef CXSIM_VFIO_SERVER_H
#define CXSIM_VFIO_SERVER_H

#include "pci/function.h"

struct vfio_server;

/* On failure returns NULL and sets errno. */
struct vfio_server *vfio_server_create(struct pci_function *pci, const char *path);
void vfio_server_destroy(struct vfio_server *server);
/* Processes all messages that QEMU has sent so far. */
void vfio_server_drain(struct vfio_server *server);

#endif
