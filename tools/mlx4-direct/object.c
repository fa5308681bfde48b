// SPDX-License-Identifier: GPL-2.0
/* What taking any object needs: a check of its device, a claim, memory, and an error message. */
#include <limits.h>
#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "private.h"

#define MESSAGE_BYTES		200
#define LONGEST_CACHE_LINE	128

static _Thread_local char last_error[MESSAGE_BYTES];
static pthread_mutex_t claims_mutex = PTHREAD_MUTEX_INITIALIZER;
static void *claims;

bool mlx4d_fail(int error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(last_error, sizeof(last_error), format, args);
	va_end(args);
	errno = error;
	return false;
}

const char *mlx4d_last_error(void)
{
	return last_error;
}

/* A device can be renamed, so go by its PCI driver. */
bool mlx4d_check_device(const struct ibv_context *context)
{
	char path[PATH_MAX], driver[PATH_MAX] = "";

	snprintf(path, sizeof(path), "%s/device/driver", context->device->ibdev_path);
	if (readlink(path, driver, sizeof(driver) - 1) > 0 &&
	    !strcmp(basename(driver), "mlx4_core"))
		return true;
	return mlx4d_fail(EOPNOTSUPP, "%s is not a ConnectX-2, -3 or -3 Pro",
			  context->device->name);
}

void *mlx4d_zalloc(size_t bytes)
{
	size_t whole_lines = roundup(bytes, LONGEST_CACHE_LINE);
	void *memory = aligned_alloc(LONGEST_CACHE_LINE, whole_lines);

	if (memory)
		return memset(memory, 0, whole_lines);
	mlx4d_fail(ENOMEM, "cannot allocate %zu bytes", bytes);
	return NULL;
}

static int compare_addresses(const void *left, const void *right)
{
	return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

bool mlx4d_claim(const void *object, const char *kind)
{
	bool claimed = true;

	pthread_mutex_lock(&claims_mutex);
	if (tfind(object, &claims, compare_addresses))
		claimed = mlx4d_fail(EBUSY, "the %s has already been taken", kind);
	else if (!tsearch(object, &claims, compare_addresses))
		claimed = mlx4d_fail(ENOMEM, "cannot allocate memory for the %s", kind);
	pthread_mutex_unlock(&claims_mutex);
	return claimed;
}

bool mlx4d_unclaim(const void *object)
{
	bool was_claimed;

	pthread_mutex_lock(&claims_mutex);
	was_claimed = tdelete(object, &claims, compare_addresses);
	pthread_mutex_unlock(&claims_mutex);
	return was_claimed;
}

bool mlx4d_is_claimed(const void *object)
{
	bool claimed;

	pthread_mutex_lock(&claims_mutex);
	claimed = tfind(object, &claims, compare_addresses);
	pthread_mutex_unlock(&claims_mutex);
	return claimed;
}
