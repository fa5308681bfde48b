/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The PCI function's DMA to guest memory. An access that fails returns false, and is the
 * violation dma_unmapped, dma_denied or dma_master_off. Accesses take effect in the order
 * of the calls.
 */
#ifndef CXSIM_PCI_DMA_H
#define CXSIM_PCI_DMA_H

#include "pci/function.h"

#define DMA_MAX_WINDOWS	65535

enum dma_rights {
	DMA_READ = BIT(0),
	DMA_WRITE = BIT(1),
};

bool dma_read(struct pci_function *pci, u64 address, void *data, size_t length);
bool dma_write(struct pci_function *pci, u64 address, const void *data, size_t length);

/*
 * One atomic access to an aligned big-endian dword (else dma_unaligned), with @value in
 * host order. The load has acquire semantics, and the store has release semantics.
 */
bool dma_load_be32(struct pci_function *pci, u64 address, u32 *value);
bool dma_publish_be32(struct pci_function *pci, u64 address, u32 value);
bool dma_publish_byte(struct pci_function *pci, u64 address, u8 value);

/* Whether dma_read() would succeed. Reports no violation. */
bool dma_readable(struct pci_function *pci, u64 address, size_t length);

/*
 * For the vfio-user server, and for tests. Each returns 0 or a negative errno.
 * dma_map_memory() borrows @memory; with NULL, the window cannot be reached.
 * dma_map_file() does not keep @fd.
 */
int dma_map_memory(struct pci_function *pci, u64 address, u64 size, void *memory,
		   unsigned int rights);
int dma_map_file(struct pci_function *pci, u64 address, u64 size, int fd, u64 offset,
		 unsigned int rights);
/* Removes the windows in the range, which must not cut through one. */
int dma_unmap(struct pci_function *pci, u64 address, u64 size);
void dma_unmap_all(struct pci_function *pci);

#endif
