#include "tools/sim/model/stage.h"

#include <stdio.h>

#include "tools/sim/chip.h"
#include "tools/sim/model/parameters.h"
#include "tools/sim/shader/bits.h"
#include "tools/sim/shader/memory.h"

#define WMMA_FLOPS (2 * 16 * 16 * 16)

/* Equal units, each piece of work going to the one that is free first. */
struct units {
	uint64_t *loads; /* a heap */
	size_t count, capacity;
	uint64_t busiest;
};

/* Of one dispatch, or of a stage. */
struct demand {
	struct units simds, lds, line_ports;
	double dram_bytes, far_bytes, matrix_flops;
	double longest_chain, residence; /* the time for which its groups would fill the chip */
	double launching, last_life;
	double fixed;
};

static struct demand stage, own;
static struct occupancy occupancy;
static struct units slots;
static uint64_t life_ticks;
static double barrier_seconds, stage_start_seconds;
static _Atomic double clock_seconds;
static struct sim_work *works;
static size_t work_count, work_capacity;

static double seconds(double ticks)
{
	return ticks / TICKS_PER_CYCLE / CLOCK_HZ;
}

struct occupancy find_occupancy(unsigned waves, unsigned lane_vgprs, unsigned lds_bytes,
				bool wgp_mode)
{
	const struct sim_chip *chip = sim_chip();
	unsigned block = chip->vgprs_per_simd / VGPR_BLOCKS_PER_SIMD;
	unsigned simd_waves =
		MIN(MAX_WAVES_PER_SIMD, VGPR_BLOCKS_PER_SIMD / ((lane_vgprs + block - 1) / block));
	unsigned cus = wgp_mode ? CUS_PER_WGP : 1, simds = cus * SIMDS_PER_CU;
	unsigned groups = simds * simd_waves / waves;

	if (lds_bytes)
		groups = MIN(groups, cus * LDS_BYTES_PER_CU / LDS_BLOCK_BYTES /
					     ((lds_bytes + LDS_BLOCK_BYTES - 1) / LDS_BLOCK_BYTES));
	return (struct occupancy){ waves, MIN(waves, simds), MIN(waves, cus),
				   groups * (chip->cu_count / cus) };
}

static void reset_units(struct units *units, size_t count)
{
	units->loads = reserve(units->loads, &units->capacity, count, sizeof(*units->loads));
	memset(units->loads, 0, count * sizeof(*units->loads));
	units->count = count;
	units->busiest = 0;
}

static void assign(struct units *units, uint64_t ticks, unsigned pieces)
{
	for (unsigned piece = 0; ticks && piece < pieces; piece++) {
		uint64_t *loads = units->loads, load = loads[0] + ticks / pieces;
		size_t at = 0;

		for (size_t child; (child = 2 * at + 1) < units->count; at = child) {
			child += child + 1 < units->count && loads[child + 1] < loads[child];
			if (loads[child] >= load)
				break;
			loads[at] = loads[child];
		}
		loads[at] = load;
		units->busiest = MAX(units->busiest, load);
	}
}

static void reset_demand(struct demand *demand)
{
	unsigned cus = sim_chip()->cu_count;

	*demand = (struct demand){ demand->simds, demand->lds, demand->line_ports,
				   .fixed = barrier_seconds };
	reset_units(&demand->simds, cus * SIMDS_PER_CU);
	reset_units(&demand->lds, cus);
	reset_units(&demand->line_ports, cus);
}

void stage_start_dispatch(const struct occupancy *new_occupancy, bool aql)
{
	occupancy = *new_occupancy;
	barrier_seconds = aql ? AQL_STAGE_SECONDS : PM4_STAGE_SECONDS;
	life_ticks = 0;
	reset_units(&slots, occupancy.slots);
	reset_demand(&own);
	if (work_count)
		stage.launching += OVERLAPPED_DISPATCH_SECONDS;
	else
		reset_demand(&stage);
}

static void add_group(struct demand *demand, const struct group_cost *cost)
{
	assign(&demand->simds, cost->simd, occupancy.simds);
	assign(&demand->lds, cost->lds, occupancy.cus);
	assign(&demand->line_ports, cost->lines, occupancy.cus);
	demand->launching += MAX(GROUP_LAUNCH_SECONDS, occupancy.waves * WAVE_LAUNCH_SECONDS);
	demand->last_life = seconds(cost->life);
}

void stage_add_groups(const struct group_cost *costs, unsigned count)
{
	for (const struct group_cost *cost = costs; cost < costs + count; cost++) {
		add_group(&own, cost);
		add_group(&stage, cost);
		assign(&slots, cost->life, 1);
		life_ticks += cost->life;
	}
}

/* A stream much shorter than the ramp never gets up to speed, and so loses less than all of it. */
static double memory_seconds(const struct demand *demand)
{
	double stream = demand->dram_bytes / DRAM_BYTES_PER_SECOND;
	double ramp = DRAM_RAMP_SECONDS * stream / (stream + DRAM_RAMP_SECONDS);

	return MAX(stream + ramp, demand->far_bytes / MALL_BYTES_PER_SECOND);
}

static struct sim_time find_time(const struct demand *demand)
{
	double best_matrix_flops = BEST_MATRIX_FLOPS_PER_CU * sim_chip()->cu_count;
	struct sim_time time = { .limits = {
					 [LIMIT_DRAM] = memory_seconds(demand),
					 [LIMIT_SIMD] =
						 MAX(seconds(demand->simds.busiest),
						     demand->matrix_flops / best_matrix_flops),
					 [LIMIT_LDS] = seconds(demand->lds.busiest),
					 [LIMIT_LINES] = seconds(demand->line_ports.busiest),
					 [LIMIT_CHAIN] =
						 MAX(demand->longest_chain, demand->residence),
					 [LIMIT_LAUNCH] = demand->launching,
				 } };

	/* The last group starts late and then runs; that counts against the longer of the two. */
	double *tail =
		&time.limits[demand->launching > demand->last_life ? LIMIT_LAUNCH : LIMIT_CHAIN];

	*tail = MAX(*tail, demand->launching + demand->last_life);
	for (int limit = 0; limit < LIMITS; limit++)
		if (time.limits[limit] > time.limits[time.worst])
			time.worst = limit;
	time.barrier = demand->fixed;
	time.seconds = time.barrier + time.limits[time.worst];
	return time;
}

static void add_dispatch(struct demand *demand, const uint64_t *counts, uint64_t dram_bytes)
{
	demand->dram_bytes += dram_bytes;
	demand->far_bytes += counts[COUNT_DRAM_BYTES] + counts[COUNT_MALL_BYTES];
	demand->matrix_flops += WMMA_FLOPS * (counts[COUNT_WMMA] - counts[COUNT_NIBBLE_WMMA] / 2.0);
	demand->longest_chain = MAX(demand->longest_chain, seconds(slots.busiest));
	demand->residence += seconds(life_ticks) / occupancy.slots;
}

void stage_end_dispatch(const char *kernel, const uint64_t *counts, uint64_t dram_bytes)
{
	double resident_waves = MIN(counts[COUNT_WORKGROUPS], occupancy.slots) * occupancy.waves;

	add_dispatch(&own, counts, dram_bytes);
	add_dispatch(&stage, counts, dram_bytes);
	works = reserve(works, &work_capacity, work_count + 1, sizeof(*works));

	struct sim_work *work = &works[work_count++];

	*work = (struct sim_work){
		.time = find_time(&own),
		.stride_loss_bytes = dram_bytes - counts[COUNT_DRAM_BYTES],
		.waves_per_simd = resident_waves / (double)own.simds.count,
		.bytes_in_flight = resident_waves * counts[COUNT_PEAK_LOAD_BYTES] /
				   MAX(counts[COUNT_WAVES], 1),
	};
	snprintf(work->kernel, sizeof(work->kernel), "%s", kernel);
	memcpy(work->counts, counts, sizeof(work->counts));
	clock_seconds = stage_start_seconds + find_time(&stage).seconds;
}

void stage_end(void)
{
	if (!work_count)
		return;

	struct sim_time time = find_time(&stage);

	stage_start_seconds = clock_seconds;
	sim_count_stage(&time, works, work_count);
	work_count = 0;
}

double stage_clock_seconds(void)
{
	return clock_seconds;
}
