/* SPDX-License-Identifier: GPL-2.0 */
/* One fault that waits for a firmware command. It outlasts a reset of the card. */
#ifndef CXSIM_OBJECTS_FAULT_H
#define CXSIM_OBJECTS_FAULT_H

#include "base/util.h"

#define FAULT_ANY_OPCODE	(-1)
/* An internal error, which mlx4_core passes on as EIO */
#define FAULT_DEFAULT_STATUS	0x01

/* The command that is struck has no effect. */
struct command_fault {
	/* Commands to come, the victim included. Zero when no fault waits. */
	u32 countdown;
	/* Only commands with this opcode count. */
	int opcode;
	/* The victim gets no answer, rather than @status. */
	bool stalls;
	u8 status;
	/* The victim's name, once there is one */
	const char *struck;
};

/* Counts a command, and tells whether it is the victim. */
static inline bool command_fault_strikes(struct command_fault *fault, u16 opcode, const char *name)
{
	if (!fault->countdown || (fault->opcode != FAULT_ANY_OPCODE && fault->opcode != opcode))
		return false;
	if (--fault->countdown)
		return false;

	fault->struck = name;
	return true;
}

#endif
