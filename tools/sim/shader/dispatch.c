/* Checks a launch, and shares its workgroups among the host's threads. */
#include <stdatomic.h>

#include "tools/sim/chip.h"
#include "tools/sim/finding.h"
#include "tools/sim/shader/bits.h"
#include "tools/sim/shader/group.h"
#include "tools/sim/shader/memory.h"
#include "tools/sim/shader/pool.h"
#include "tools/sim/shader/rsrc.h"
#include "tools/sim/shader/settings.h"
#include "tools/sim/stats.h"

#define PRESET_SGPRS 16

static struct dispatch dispatch;
static struct group *groups[MAX_THREADS];
static _Atomic uint64_t next_group;

static const char *launch_problem(const struct sim_launch *launch)
{
	uint32_t rsrc1 = launch->rsrc1, rsrc2 = launch->rsrc2;
	unsigned preset = dispatch.user_sgprs + __builtin_popcount(RSRC2_GROUP_IDS(rsrc2));
	uint64_t threads = 1;

	for (int i = 0; i < 3; i++)
		threads *= launch->last_threads[i] - 1 < launch->threads[i]
				   ? MIN(launch->threads[i], MAX_GROUP_THREADS + 1)
				   : 0;
	if (!threads || threads > MAX_GROUP_THREADS)
		return "a workgroup holds 1 to 1024 threads";
	if (dispatch.vgprs > MAX_VGPRS)
		return "a wave has at most 256 VGPRs";
	if (dispatch.lds_bytes > MAX_LDS_BYTES)
		return "a workgroup has at most 64 KiB of LDS";
	if (dispatch.user_sgprs > COUNT_OF(launch->user_data))
		return "a wave has at most 16 user SGPRs";
	if (sim_chip()->user_sgpr_init16_bug && !launch->wave64 && preset < PRESET_SGPRS)
		return "init-16 hazard: on this chip user and system SGPRs must total 16 or more";
	if (RSRC2_SCRATCH(rsrc2) || RSRC2_GROUP_INFO(rsrc2))
		return "the simulator has neither scratch memory nor the workgroup-info SGPR";
	if (RSRC1_ROUNDING(rsrc1) || RSRC1_F16_SATURATES(rsrc1) ||
	    RSRC1_DENORMALS_16_64(rsrc1) != KEEP_DENORMALS ||
	    RSRC1_DENORMALS_32(rsrc1) % KEEP_DENORMALS)
		return "the simulator does not know this floating-point mode";
	return NULL;
}

/* A permutation of the groups: a seeded bijection on a power of two, repeated until it fits. */
static uint64_t shuffle(uint64_t index)
{
	unsigned bits = 64 - __builtin_clzll(dispatch.group_count);
	uint64_t mask = UINT64_MAX >> (64 - bits), key = settings()->seed * 0x9e3779b97f4a7c15;

	do {
		for (int round = 0; round < 3; round++) {
			index = ((index + (key >> 16 * round)) * 0xbf58476d1ce4e5b9) & mask;
			index ^= index >> (bits / 2 + 1);
		}
	} while (index >= dispatch.group_count);
	return index;
}

static void run_groups(unsigned thread)
{
	if (!groups[thread])
		groups[thread] = allocate_pages(sizeof(struct group));

	struct group *group = groups[thread];

	group->dispatch = &dispatch;
	group->code = NULL;
	memset(group->mappings, 0, sizeof(group->mappings));
	if (setjmp(group->stop))
		return;
	for (uint64_t i; (i = next_group++) < dispatch.group_count;)
		group_run(group, shuffle(i));
}

static void collect_counts(uint64_t *counts)
{
	for (unsigned t = 0; t < settings()->threads; t++) {
		for (int i = 0; groups[t] && i < COUNTS; i++) {
			counts[i] += groups[t]->counts[i];
			groups[t]->counts[i] = 0;
		}
	}
}

struct sim_result sim_shader_run(const struct sim_launch *launch, const _Atomic bool *abandon)
{
	uint64_t counts[COUNTS] = { [COUNT_DISPATCHES] = 1 };

	dispatch = (struct dispatch){
		.launch = launch,
		.kernel = symbol_at(launch->entry, launch->entry),
		.vgprs = RSRC1_VGPR_BLOCKS(launch->rsrc1) * (launch->wave64 ? 4 : 8),
		.user_sgprs = RSRC2_USER_SGPRS(launch->rsrc2),
		.lds_bytes = RSRC2_LDS_BYTES(launch->rsrc2),
		.flush_f32 = !RSRC1_DENORMALS_32(launch->rsrc1),
		.group_count = (uint64_t)launch->groups[0] * launch->groups[1] * launch->groups[2],
		.abandon = abandon,
	};

	const char *problem = launch_problem(launch);

	if (problem) {
		sim_finding("kernel %s: %s", dispatch.kernel.name, problem);
		return (struct sim_result){ .outcome = SIM_BROKEN_RULE };
	}
	next_group = 0;
	if (dispatch.group_count)
		pool_run(run_groups, dispatch.group_count - 1);
	collect_counts(counts);
	sim_count_dispatch(dispatch.kernel.name, counts);
	return dispatch.result;
}

void sim_shader_drain(void)
{
	sim_count_barrier();
}

void sim_shader_cache(unsigned actions)
{
	if (actions & SIM_INVALIDATE_INSTRUCTIONS)
		code_invalidate();
}

void sim_shader_unmap(const struct sim_mapping *mapping)
{
	code_forget(mapping);
}
