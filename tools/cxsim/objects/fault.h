/* SPDX-License-Identifier: GPL-2.0 */
/* An injected fault that waits for a firmware command. A reset of the card keeps it. */
#ifndef CXSIM_OBJECTS_FAULT_H
#define CXSIM_OBJECTS_FAULT_H

#include "base/util.h"

#define FAULT_ANY_OPCODE	(-1)
/* An internal error, which mlx4_core passes on as EIO */
#define FAULT_DEFAULT_STATUS	0x01

/* The faulted command has no effect. */
struct command_fault {
	/* Commands left, the faulted one included. Zero when no fault is armed. */
	u32 countdown;
	/* Only commands with this opcode count. */
	int opcode;
	/* The faulted command never completes, instead of failing with @status. */
	bool stalls;
	u8 status;
	/* The faulted command's name, or NULL until the fault strikes */
	const char *struck;
};

/* Counts a command, and returns whether the fault strikes it. */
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
