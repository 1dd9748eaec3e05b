/*
 * Which accesses to global memory are known to come before a wave's next one, within a stage.
 * Barriers order the waves of a workgroup.  Between workgroups, an atomic releases what is ordered
 * before it, and a returning atomic or a glc load of the same bytes acquires that.
 */
#ifndef SIM_SHADER_ORDERING_H
#define SIM_SHADER_ORDERING_H

#include "tools/sim/shader/footprint.h"

#define MAX_GROUP_THREADS 1024
#define MAX_GROUP_WAVES (MAX_GROUP_THREADS / LANES)

struct group;
struct wave;

enum use_kind {
	USE_READ,
	USE_COHERENT_READ,
	USE_ATOMIC,
	USE_WRITE,
};

/* Who has made a use.  Beyond a workgroup, only the last of them is remembered. */
enum users {
	ONE_WAVE,
	ONE_GROUP,
	ONE_DISPATCH,
	SEVERAL_DISPATCHES,
};

/* A workgroup, for the rest of its stage. */
struct actor {
	uint64_t dispatch, entry;
	uint32_t id[3];
	_Atomic(const struct release *) releases;
};

/* Of some bytes of a line. */
struct use {
	line_mask_t bytes;
	struct use *next;
	const struct actor *actor;
	int32_t offset; /* of the instruction from the entry */
	uint32_t phase; /* barriers passed */
	uint32_t store; /* the wave's stores before it */
	uint8_t wave, kind, users;
};

/* What a workgroup had finished at a barrier. */
struct progress {
	uint32_t phase;
	uint32_t stores[MAX_GROUP_WAVES];
};

/* The nearest cache through which a wave is sure to see something. */
enum sight {
	SIGHT_NONE,
	SIGHT_L2,
	SIGHT_GL1,
	SIGHT_L0,
};

struct acquisitions {
	unsigned count; /* ever; the latest are kept */
	struct acquisition {
		line_mask_t bytes;
		uint64_t address; /* of the line */
		uint64_t releases; /* made by then */
		uint64_t load; /* the wave's loads before it */
		enum sight sight;
	} items[8];
};

struct wave_order {
	struct progress seen; /* at its latest buffer_gl0_inv */
	enum sight earlier_stages;
	struct acquisitions acquired;
};

struct group_order {
	struct actor *actor;
	struct progress passed, arriving;
	struct acquisitions shared, shared_next;
};

void ordering_start_group(struct group *group);
void ordering_start_wave(struct wave *wave);

/* A wave arrives at a barrier or ends; all have; a wave goes on. */
void ordering_arrive(struct wave *wave);
void ordering_pass_barrier(struct group *group);
void ordering_resume(struct wave *wave);

/* cache is SIGHT_GL1 or SIGHT_L0. */
void ordering_invalidate(struct wave *wave, enum sight cache);

/* Before and after the access itself. */
void ordering_release(struct wave *wave, uint64_t line_address, line_mask_t bytes);
void ordering_acquire(struct wave *wave, uint64_t line_address, line_mask_t bytes);

/* What the wave's access, of this kind, lacks to come safely after an earlier use; or NULL. */
const char *ordering_lack(struct wave *wave, enum use_kind kind, const struct use *earlier);

#endif
