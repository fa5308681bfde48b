// SPDX-License-Identifier: GPL-2.0
/* A second user, who has no privileges, and what the kernel logs about them. */
#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "unprivileged.h"

#define NOBODY		65534
#define RECORD_BYTES	(8 * KIB)

static int log_fd = -1;

void run_unprivileged(void (*action)(void))
{
	pid_t child = fork();
	int status;

	CHECK(child >= 0);
	if (!child) {
		CHECK_EQ(close(dev.context->cmd_fd), 0);
		CHECK_EQ(setgroups(0, NULL), 0);
		CHECK_EQ(setgid(NOBODY), 0);
		CHECK_EQ(setuid(NOBODY), 0);
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		session_open();
		action();
		session_close();
		_exit(EXIT_SUCCESS);
	}
	CHECK_EQ(waitpid(child, &status, 0), child);
	CHECK_EQ(status, 0);
}

void log_open(void)
{
	log_fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);
	CHECK(log_fd >= 0);
	CHECK_EQ(lseek(log_fd, 0, SEEK_END), 0);
}

int log_count(const char *text, const char *more)
{
	char record[RECORD_BYTES];
	int count = 0;
	ssize_t len;

	while ((len = read(log_fd, record, sizeof(record) - 1)) > 0) {
		record[len] = '\0';
		count += strstr(record, text) && strstr(record, more);
	}
	CHECK_EQ(errno, EAGAIN);
	return count;
}
