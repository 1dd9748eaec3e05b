#include "tools/sim/model/caches.h"

#include <stdatomic.h>

#include "tools/sim/shader/bits.h"
#include "tools/sim/shader/group.h"

#define ARGUMENT_BYTES 4096
#define HOST_PREFETCH_LINES 8

enum level {
	LEVEL_L2,
	LEVEL_MALL,
	LEVEL_DRAM,
};

/* A line's stamp: the time of the last round that touched it, where it was then, and these. */
#define STAMP_LEVEL 3
#define STAMP_FETCHED 4 /* in that round */
#define STAMP_WRITTEN 8 /* since it was last cold */
#define STAMP_TIME_SHIFT 4

/* Time counts the lines that have entered L2. */
static uint64_t now = MALL_BYTES / LINE_BYTES + 1, stage_start;

void caches_start_group(struct near_cache *near)
{
	memset(near->lines, 0, sizeof(near->lines));
}

void caches_end_group(struct near_cache *near)
{
	near->traffic.stride_waste += strides_end_group(&near->strides);
}

/* What no kernel has written is taken for weights, of which a real model has too many to stay. */
static uint64_t renewed(uint64_t stamp)
{
	uint64_t time = stamp >> STAMP_TIME_SHIFT, age_bytes = (now - time) * LINE_BYTES;

	if (time == now)
		return stamp;
	if (age_bytes > MALL_BYTES || (time < stage_start && !(stamp & STAMP_WRITTEN)))
		return now << STAMP_TIME_SHIFT | LEVEL_DRAM;
	return now << STAMP_TIME_SHIFT | (stamp & STAMP_WRITTEN) |
	       (age_bytes > L2_BYTES ? LEVEL_MALL : LEVEL_L2);
}

static void count_dram(struct group *group, uint64_t line)
{
	group->counts[COUNT_DRAM_BYTES] += LINE_BYTES;
	group->near.traffic.channel_lines[line * LINE_BYTES / DRAM_CHANNEL_BYTES % DRAM_CHANNELS]++;
}

/* Whoever first sets a mark counts the traffic that it stands for. */
static enum level touch(struct group *group, const struct shadow *shadow, uint64_t line,
			unsigned marks)
{
	_Atomic uint64_t *place = &shadow->stamps[line];
	uint64_t stamp = atomic_load_explicit(place, memory_order_relaxed), before;

	do
		before = renewed(stamp);
	while ((before | marks) != stamp &&
	       !atomic_compare_exchange_weak(place, &stamp, before | marks));

	enum level level = MIN(before & STAMP_LEVEL, LEVEL_DRAM);
	unsigned added = marks & ~before;

	group->counts[COUNT_L2_BYTES] += LINE_BYTES;
	group->near.traffic.l2_fills += before != stamp && level != LEVEL_L2;
	if (added & STAMP_FETCHED && level == LEVEL_MALL)
		group->counts[COUNT_MALL_BYTES] += LINE_BYTES;
	if (added & STAMP_FETCHED && level == LEVEL_DRAM)
		count_dram(group, line);
	if (added & STAMP_WRITTEN) {
		count_dram(group, line);
		group->counts[COUNT_DRAM_WRITE_BYTES] += LINE_BYTES;
	}
	return level;
}

/* The slot follows from the offset in the mapping, whose address differs from run to run. */
static bool hits_near(struct near_cache *near, const struct sim_mapping *mapping, uint64_t line)
{
	uint64_t hash = (line + mapping->size) * 0x9e3779b97f4a7c15;
	uint64_t *slot = &near->lines[(hash >> 32) * COUNT_OF(near->lines) >> 32];
	uint64_t tag = mapping->address / LINE_BYTES + line;
	bool hit = *slot == tag;

	*slot = tag;
	return hit;
}

static bool reads_arguments(const struct wave *wave, const struct footprint *footprint)
{
	const uint32_t *user_data = wave->group->dispatch->launch->user_data;
	uint64_t arguments = (uint64_t)user_data[1] << 32 | user_data[0];

	return wave->insn->class == COUNT_SCALAR_LOAD &&
	       line_address(footprint, footprint->pieces) - (arguments & -LINE_BYTES) <
		       ARGUMENT_BYTES;
}

/* What is cold for the GPU is cold for the host, and most likely part of a stream. */
static void prefetch_for_host(const struct shadow *shadow, uint64_t line)
{
	const uint8_t *ahead = shadow->mapping.bytes + (line + HOST_PREFETCH_LINES) * LINE_BYTES;

	__builtin_prefetch(ahead);
	__builtin_prefetch(ahead + LINE_BYTES / 2);
}

uint64_t caches_access(struct wave *wave, const struct footprint *footprint)
{
	static const uint64_t latencies[] = { L2_LATENCY_TICKS, MALL_LATENCY_TICKS,
					      DRAM_LATENCY_TICKS };
	const struct access *access = &wave->insn->access;
	const struct shadow *shadow = footprint->shadow;
	struct group *group = wave->group;
	bool arguments = reads_arguments(wave, footprint);
	bool cached = access->kind == ACCESS_READ && !access->coherent;
	unsigned marks = (access->kind != ACCESS_WRITE ? STAMP_FETCHED : 0) |
			 (access->kind != ACCESS_READ ? STAMP_WRITTEN : 0);
	uint64_t latency = NEAR_LATENCY_TICKS;
	uint32_t cold_lines[MAX_PIECES];
	unsigned cold = 0;

	if (arguments && cached && group->dispatch->warm)
		return latency;
	EACH_PIECE (piece, footprint) {
		uint64_t line = footprint->first_line + piece->line;

		if (cached && hits_near(&group->near, &shadow->mapping, line))
			continue;

		enum level level = touch(group, shadow, line, marks);

		if (access->kind == ACCESS_WRITE || arguments)
			level = LEVEL_L2;
		if (level == LEVEL_DRAM) {
			cold_lines[cold++] = line;
			prefetch_for_host(shadow, line);
		}
		latency = MAX(latency, latencies[level]);
	}
	group->near.traffic.cold_requests += cold;
	if (cold >= STRIDE_RULE_ROWS && footprint->scattered)
		strides_note(&group->near.strides, wave, cold_lines, cold);
	if (wave->insn->class == COUNT_SCALAR_LOAD)
		return latency;
	group->counts[COUNT_LINE_REQUESTS] += footprint->count;
	group->cost.lines += footprint->count * LINE_TICKS;
	return latency + footprint->count * LINE_TICKS;
}

void caches_collect(struct near_cache *near, struct traffic *total)
{
	for (int i = 0; i < DRAM_CHANNELS; i++)
		total->channel_lines[i] += near->traffic.channel_lines[i];
	total->l2_fills += near->traffic.l2_fills;
	total->cold_requests += near->traffic.cold_requests;
	total->stride_waste += near->traffic.stride_waste;
	near->traffic = (struct traffic){ 0 };
}

uint64_t caches_end_round(const struct traffic *total)
{
	uint64_t lines = 0, busiest = 0;

	for (int i = 0; i < DRAM_CHANNELS; i++) {
		lines += total->channel_lines[i];
		busiest = MAX(busiest, total->channel_lines[i]);
	}
	/* Workgroups that share a line all request it, but it comes once. */
	if (total->cold_requests)
		lines += total->stride_waste * MIN(1, (double)lines / total->cold_requests);
	now += total->l2_fills + 1;
	return MAX(lines, busiest * DRAM_CHANNELS) * LINE_BYTES;
}

void caches_end_stage(void)
{
	stage_start = now;
}

void caches_empty(void)
{
	now += MALL_BYTES / LINE_BYTES;
}
