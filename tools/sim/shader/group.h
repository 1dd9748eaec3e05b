/* A dispatch while it runs, and the workgroup that one of the host's threads is working on. */
#ifndef SIM_SHADER_GROUP_H
#define SIM_SHADER_GROUP_H

#include <setjmp.h>

#include "tools/sim/model/caches.h"
#include "tools/sim/model/stage.h"
#include "tools/sim/shader.h"
#include "tools/sim/shader/memory.h"
#include "tools/sim/shader/symbols.h"
#include "tools/sim/shader/wave.h"

struct dispatch {
	const struct sim_launch *launch;
	struct symbol kernel;
	unsigned vgprs, user_sgprs, lds_bytes;
	bool flush_f32, check_races;
	uint64_t group_count;
	struct occupancy occupancy;
	bool warm; /* an earlier round has left the arguments in every scalar cache */
	const _Atomic bool *abandon;
	_Atomic bool stopped;
	struct sim_result result; /* of whoever stopped it */
};

struct group {
	struct dispatch *dispatch;
	uint32_t id[3];
	jmp_buf stop;
	uint64_t counts[COUNTS]; /* over the thread's share of the dispatch */
	struct group_cost cost;
	uint64_t valu_ticks, transcendentals, scalars; /* each has a unit of its own in a SIMD */
	struct recent_shadows shadows;
	struct group_order order;
	struct arena arena; /* for the race checks, until the stage ends */
	struct near_cache near;
	struct shapes shapes;
	const struct code *code;
	struct lds lds;
	struct wave waves[MAX_GROUP_WAVES];
};

/* Runs the workgroup with this index, and sets group->cost; or jumps to group->stop. */
void group_run(struct group *group, uint64_t index);

/* Jumps to group->stop if the dispatch is to end early. */
void group_poll(struct group *group);

struct code_place {
	char text[160];
};

/* The function and the offset in it. */
struct code_place place_of(uint64_t address, uint64_t entry);
struct code_place code_place(const struct dispatch *dispatch, const struct insn *insn);

#endif
