// SPDX-License-Identifier: GPL-2.0
/*
 * The BlueFlame registers of a context's UAR. The provider uses the first, under a lock of its
 * own. Each of the others is given out once, so that its owner needs no lock.
 */
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <unistd.h>

#include <mlx4_direct.h>
#include <rdma/mlx4-abi.h>

#include "private.h"

#define MMAP_PAGE_BLUEFLAME	1
#define PROVIDERS_REGISTER	1U
#define MOST_REGISTERS		32

struct bf_page {
	LIST_ENTRY(bf_page) link;
	struct ibv_context *context;
	uint8_t *map;
	uint32_t register_bytes;
	uint32_t registers;
	uint32_t in_use;	/* a bit for each register */
};

static pthread_mutex_t pages_mutex = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, bf_page) pages = LIST_HEAD_INITIALIZER(pages);

struct get_context_command {
	struct ib_uverbs_cmd_hdr header;
	uint64_t response;
};

struct get_context_reply {
	uint32_t async_fd;
	uint32_t num_comp_vectors;
	union {
		struct mlx4_ib_alloc_ucontext_resp_v3 v3;
		struct mlx4_ib_alloc_ucontext_resp v4;
	};
};

/* Only the reply that creates a context has the registers' size, so create another for a moment. */
static bool get_context_reply(const struct ibv_device *device, struct get_context_reply *reply)
{
	const struct get_context_command command = {
		{ IB_USER_VERBS_CMD_GET_CONTEXT, sizeof(command) / 4, sizeof(*reply) / 4 },
		(uintptr_t)reply,
	};
	char path[PATH_MAX];
	int fd, error;

	snprintf(path, sizeof(path), "/dev/infiniband/%s", device->dev_name);
	fd = open(path, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		return mlx4d_fail(errno, "cannot open %s: %m", path);

	error = write(fd, &command, sizeof(command)) < 0 ? errno : 0;
	if (!error)
		close(reply->async_fd);
	close(fd);
	return !error || mlx4d_fail(error, "cannot create a context on %s: %s", path,
				    strerror(error));
}

static bool read_abi_version(const struct ibv_device *device, int *version)
{
	char path[PATH_MAX];
	FILE *file;
	int found;

	snprintf(path, sizeof(path), "%s/abi_version", device->dev_path);
	file = fopen(path, "re");
	if (!file)
		return mlx4d_fail(errno, "cannot open %s: %m", path);

	found = fscanf(file, "%d", version);
	fclose(file);
	return found == 1 || mlx4d_fail(EIO, "%s has no number", path);
}

static bool map_page(struct bf_page *page)
{
	const struct ibv_device *device = page->context->device;
	size_t page_bytes = sysconf(_SC_PAGESIZE);
	struct get_context_reply reply = {};
	int abi_version = 0;
	bool is_v3;

	if (!read_abi_version(device, &abi_version) || !get_context_reply(device, &reply))
		return false;

	is_v3 = abi_version <= MLX4_IB_UVERBS_NO_DEV_CAPS_ABI_VERSION;
	page->register_bytes = is_v3 ? reply.v3.bf_reg_size : reply.v4.bf_reg_size;
	page->registers = is_v3 ? reply.v3.bf_regs_per_page : reply.v4.bf_regs_per_page;
	if (page->register_bytes < 2 * MLX4D_WQE_CHUNK)
		return mlx4d_fail(EOPNOTSUPP, "%s has no BlueFlame registers", device->name);

	page->registers = MIN(page->registers, page_bytes / page->register_bytes);
	page->registers = MIN(page->registers, MOST_REGISTERS);
	page->map = mmap(NULL, page_bytes, PROT_WRITE, MAP_SHARED, page->context->cmd_fd,
			 MMAP_PAGE_BLUEFLAME * page_bytes);
	return page->map != MAP_FAILED || mlx4d_fail(errno, "cannot map the BlueFlame page: %m");
}

/* This and the next two need pages_mutex. */
static struct bf_page *get_page(struct ibv_context *context)
{
	struct bf_page *page;

	LIST_FOREACH(page, &pages, link) {
		if (page->context == context)
			return page;
	}

	page = mlx4d_zalloc(sizeof(*page));
	if (!page)
		return NULL;

	page->context = context;
	page->in_use = PROVIDERS_REGISTER;
	if (!map_page(page)) {
		free(page);
		return NULL;
	}
	LIST_INSERT_HEAD(&pages, page, link);
	return page;
}

static void free_page_if_unused(struct bf_page *page)
{
	if (page->in_use != PROVIDERS_REGISTER)
		return;

	LIST_REMOVE(page, link);
	munmap(page->map, sysconf(_SC_PAGESIZE));
	free(page);
}

static bool take_register(struct mlx4d_bf *bf)
{
	struct bf_page *page = get_page(bf->context);

	if (!page)
		return false;

	for (uint32_t i = 0; i < page->registers; i++) {
		if (page->in_use & 1U << i)
			continue;
		page->in_use |= 1U << i;
		bf->next_half = (uintptr_t)page->map + i * page->register_bytes;
		bf->half_bytes = page->register_bytes / 2;
		return true;
	}

	free_page_if_unused(page);
	return mlx4d_fail(ENOSPC, "the context's BlueFlame registers are all in use");
}

struct mlx4d_bf *mlx4d_alloc_bf(struct ibv_context *context)
{
	struct mlx4d_bf *bf = mlx4d_check_device(context) ? mlx4d_zalloc(sizeof(*bf)) : NULL;
	bool taken;

	if (!bf)
		return NULL;

	bf->context = context;
	pthread_mutex_lock(&pages_mutex);
	taken = take_register(bf);
	pthread_mutex_unlock(&pages_mutex);
	if (taken)
		return bf;

	free(bf);
	return NULL;
}

int mlx4d_free_bf(struct mlx4d_bf *bf)
{
	struct bf_page *page;

	if (!bf)
		return 0;
	if (bf->users) {
		mlx4d_fail(EBUSY, "%u QPs on the BlueFlame register have not been released",
			   bf->users);
		return -1;
	}

	pthread_mutex_lock(&pages_mutex);
	page = get_page(bf->context);
	page->in_use &= ~(1U << (bf->next_half - (uintptr_t)page->map) / page->register_bytes);
	free_page_if_unused(page);
	pthread_mutex_unlock(&pages_mutex);
	free(bf);
	return 0;
}
