// SPDX-License-Identifier: GPL-2.0
#include "pci/shared_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

static GQueue files;

static struct shared_file *find_file(const struct stat *status, bool writable)
{
	for (unsigned int i = 0; i < files.length; i++) {
		struct shared_file *file = g_queue_peek_nth(&files, i);

		if (file->device == status->st_dev && file->inode == status->st_ino &&
		    file->size == (u64)status->st_size && (file->writable || !writable))
			return file;
	}
	return NULL;
}

static struct shared_file *map_file(int fd, const struct stat *status, bool writable)
{
	int protection = PROT_READ | (writable ? PROT_WRITE : 0);
	void *memory = mmap(NULL, status->st_size, protection, MAP_SHARED, fd, 0);
	struct shared_file *file;

	if (memory == MAP_FAILED)
		return NULL;

	file = g_new(struct shared_file, 1);
	*file = (struct shared_file){
		.memory = memory,
		.size = status->st_size,
		.writable = writable,
		.device = status->st_dev,
		.inode = status->st_ino,
	};
	g_queue_push_head(&files, file);
	return file;
}

/* An access to a mapped page past the end of a truncated file would raise SIGBUS. */
static bool may_shrink(int fd)
{
	int seals = fcntl(fd, F_GET_SEALS);

	return seals < 0 || !(seals & F_SEAL_SHRINK);
}

struct shared_file *shared_file_get(int fd, bool writable)
{
	struct shared_file *file;
	struct stat status;

	if (may_shrink(fd)) {
		errno = EPERM;
		return NULL;
	}
	if (fstat(fd, &status))
		return NULL;

	file = find_file(&status, writable) ?: map_file(fd, &status, writable);
	if (file)
		file->users++;
	return file;
}

void shared_file_put(struct shared_file *file)
{
	if (--file->users)
		return;

	g_queue_remove(&files, file);
	munmap(file->memory, file->size);
	g_free(file);
}
