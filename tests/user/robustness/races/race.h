/* SPDX-License-Identifier: GPL-2.0 */
/* Threads that share one context, and destroy objects while their events are on the way. */
#ifndef ROBUSTNESS_RACE_H
#define ROBUSTNESS_RACE_H

#include <stdatomic.h>

#include "lib/fixture.h"

/* Beside the asynchronous events */
#define COMPLETION_EVENT	31
#define EVENT(type)		(1U << (type))
#define SCRATCH_BYTES		256

/* The context of each object, which the reader of events finds it by. */
struct scene {
	int port;
	struct ibv_mr *scratch;
	atomic_uint events;
};

/* Makes objects with keep(), and provokes events that it does not wait for. */
struct race_case {
	const char *name;
	void (*provoke)(struct scene *scene);
	unsigned int events;
	bool (*possible)(void);
};

/* cases.c */
extern const struct race_case race_cases[];
extern const size_t nr_race_cases;
extern struct ibv_comp_channel *shared_channel;

struct ibv_cq *scene_cq(struct scene *scene, int entries);
/* Two RC QPs that are aimed at each other, and still in RESET. @srq may be NULL. */
void scene_pair(struct scene *scene, struct end ends[2], struct ibv_cq *cq, struct ibv_srq *srq);
void scene_post(struct scene *scene, struct end *end, enum ibv_wr_opcode opcode, uint64_t id,
		uint32_t rkey);

#endif
