/* SPDX-License-Identifier: GPL-2.0 */
/* The cxctl commands: queries of the model, and fault injection. */
#ifndef CXSIM_CONTROL_COMMANDS_H
#define CXSIM_CONTROL_COMMANDS_H

#include "base/util.h"

#define MAX_HOSTS	8

struct card;
struct vfio_server;

struct hosts {
	struct card *card[MAX_HOSTS];
	struct vfio_server *server[MAX_HOSTS];
	unsigned int count;
};

/*
 * Runs the command in the NULL-terminated @words for the host numbered @host. @text gets
 * whole lines of output, or on failure a one-line error message.
 */
bool command_run(const struct hosts *hosts, const char *host, char **words, GString *text);

#endif
