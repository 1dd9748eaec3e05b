/*
 * Which level of memory serves each line.  The workgroups that are resident together form a
 * round; what one of them finds does not depend on the order in which the host runs the others.
 */
#ifndef SIM_MODEL_CACHES_H
#define SIM_MODEL_CACHES_H

#include "tools/sim/model/strides.h"
#include "tools/sim/shader/footprint.h"

struct wave;

/* Sums over a round. */
struct traffic {
	uint64_t channel_lines[DRAM_CHANNELS];
	uint64_t l2_fills;
	uint64_t cold_requests; /* lines that a workgroup had to wait for DRAM for */
	uint64_t stride_waste; /* lines that DRAM could have moved meanwhile */
};

/* What a host thread keeps for its workgroup. */
struct near_cache {
	uint64_t lines[L0_BYTES / LINE_BYTES];
	struct traffic traffic;
	struct strides strides;
};

void caches_start_group(struct near_cache *near);
void caches_end_group(struct near_cache *near);

/* Counts the traffic of the wave's instruction.  Returns its latency in ticks. */
uint64_t caches_access(struct wave *wave, const struct footprint *footprint);

/* Moves a thread's traffic into *total. */
void caches_collect(struct near_cache *near, struct traffic *total);

/* Returns the bytes that DRAM could have moved, at its best, in the time that the round's take. */
uint64_t caches_end_round(const struct traffic *total);

void caches_end_stage(void);
void caches_empty(void);

#endif
