/* The time of a stage: the dispatches between two barriers.  See docs/time-model.md. */
#ifndef SIM_MODEL_STAGE_H
#define SIM_MODEL_STAGE_H

#include "tools/sim/stats.h"

/* How a dispatch's workgroups lie on the chip. */
struct occupancy {
	unsigned waves; /* in a group */
	unsigned simds, cus; /* that a group spreads over */
	unsigned slots; /* groups that the chip holds at once; 0 if not even one fits */
};

struct occupancy find_occupancy(unsigned waves, unsigned lane_vgprs, unsigned lds_bytes,
				bool wgp_mode);

/* In ticks. */
struct group_cost {
	uint64_t simd, lds, lines; /* over all its waves */
	uint64_t life; /* if nothing else ran */
};

void stage_start_dispatch(const struct occupancy *occupancy, bool aql);

/* In the order of their indices. */
void stage_add_groups(const struct group_cost *costs, unsigned count);

/* dram_bytes is what caches_end_round returned, summed. */
void stage_end_dispatch(const char *kernel, const uint64_t *counts, uint64_t dram_bytes);

/* Hands the stage and its dispatches to the statistics. */
void stage_end(void);

/* Since the start, up to the end of the dispatches in flight. */
double stage_clock_seconds(void);

#endif
