// SPDX-License-Identifier: GPL-2.0
/*
 * The first process of a kernel that has virtiofs as a module. It loads /modules/ in
 * the order of their names, mounts the lab's root, and runs the guest's init there.
 */
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#define INIT	"/src/scripts/guest/init"

static void load(const char *path)
{
	int file = open(path, O_RDONLY);

	if (file < 0 || syscall(SYS_finit_module, file, "", 0))
		err(1, "cannot insert %s", path);
	close(file);
}

int main(void)
{
	glob_t modules;

	if (glob("/modules/*", 0, NULL, &modules))
		errx(1, "there are no modules");
	for (size_t i = 0; i < modules.gl_pathc; i++)
		load(modules.gl_pathv[i]);

	if (mount("root", "/root", "virtiofs", MS_RDONLY, NULL))
		err(1, "cannot mount the root");
	if (chdir("/root") || mount(".", "/", NULL, MS_MOVE, NULL) || chroot("."))
		err(1, "cannot enter the root");
	execl(INIT, INIT, NULL);
	err(1, "cannot run " INIT);
}
