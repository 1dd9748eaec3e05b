/* A dispatch while it runs, and the workgroup that one of the host's threads is working on. */
#ifndef SIM_SHADER_GROUP_H
#define SIM_SHADER_GROUP_H

#include <setjmp.h>

#include "tools/sim/shader.h"
#include "tools/sim/shader/symbols.h"
#include "tools/sim/shader/wave.h"

#define MAX_GROUP_THREADS 1024
#define MAX_GROUP_WAVES (MAX_GROUP_THREADS / LANES)

struct dispatch {
	const struct sim_launch *launch;
	struct symbol kernel;
	unsigned vgprs, user_sgprs, lds_bytes;
	bool flush_f32;
	uint64_t group_count;
	const _Atomic bool *abandon;
	_Atomic bool stopped;
	struct sim_result result; /* of whoever stopped it */
};

struct group {
	struct dispatch *dispatch;
	uint32_t id[3];
	jmp_buf stop;
	uint64_t counts[COUNTS]; /* over the thread's share of the dispatch */
	const struct sim_mapping *mappings[8]; /* recently used */
	unsigned mapping_misses;
	const struct code *code;
	struct lds lds;
	struct wave waves[MAX_GROUP_WAVES];
};

/* Runs the workgroup with this index, or jumps to group->stop. */
void group_run(struct group *group, uint64_t index);

/* Jumps to group->stop if the dispatch is to end early. */
void group_poll(struct group *group);

struct code_place {
	char text[160];
};

/* The function and the offset in it. */
struct code_place code_place(const struct dispatch *dispatch, const struct insn *insn);

#endif
