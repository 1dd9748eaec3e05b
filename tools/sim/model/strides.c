#include "tools/sim/model/strides.h"

#include "tools/sim/model/parameters.h"
#include "tools/sim/shader/memory.h"
#include "tools/sim/shader/wave.h"

#define PLACES (DRAM_CHANNELS * DRAM_CHANNEL_BYTES / LINE_BYTES)

struct burst {
	uint32_t places; /* a bit for each line of the channels' rotation */
	uint32_t period; /* gcd(stride, rotation), in lines */
	uint64_t lines;
};

/* A row is a run of lines.  Returns 1 if there are too few rows for the rule. */
VECTORISED static uint32_t find_period(const uint32_t *lines, unsigned count)
{
	uint32_t first_row = 0, distances = PLACES;
	unsigned rows = 0;

	for (unsigned i = 0; i < count && !(distances & 1); i++) {
		bool continues = false;

		for (unsigned j = 0; j < count; j++)
			continues |= lines[j] + 1 == lines[i];
		if (continues)
			continue;
		if (!rows++)
			first_row = lines[i];
		distances |= lines[i] - first_row;
	}
	return rows < STRIDE_RULE_ROWS ? 1 : distances & -distances;
}

static struct burst *current_burst(struct strides *strides, struct wave *wave)
{
	struct wave_strides *own = &wave->strides;
	uint64_t retired = wave->waits.retired[QUEUE_LOAD];

	if (!own->bursts || retired != own->loads_retired)
		*own = (struct wave_strides){ .bursts = own->bursts + 1,
					      .loads_retired = retired,
					      .last_load_before = own->last_load,
					      .places_before = own->places };
	if (own->bursts > strides->count) {
		strides->bursts = reserve(strides->bursts, &strides->capacity, own->bursts,
					  sizeof(*strides->bursts));
		strides->bursts[strides->count++] = (struct burst){ .period = 1 };
	}
	return &strides->bursts[own->bursts - 1];
}

void strides_note(struct strides *strides, struct wave *wave, const uint32_t *lines, unsigned count)
{
	struct wave_strides *own = &wave->strides;
	uint32_t period = find_period(lines, count);

	if (period == 1)
		return;

	struct burst *burst = current_burst(strides, wave);

	for (unsigned i = 0; i < count; i++)
		own->places |= 1u << lines[i] % PLACES;
	own->last_load = wave->waits.issued[QUEUE_LOAD] + 1;
	burst->places |= own->places;
	if (own->last_load_before > own->loads_retired)
		burst->places |= own->places_before;
	burst->period = period > burst->period ? period : burst->period;
	burst->lines += count;
}

uint64_t strides_end_group(struct strides *strides)
{
	uint64_t waste = 0;

	for (size_t i = 0; i < strides->count; i++) {
		const struct burst *burst = &strides->bursts[i];
		uint32_t covered = burst->places;

		for (unsigned width = PLACES / 2; width >= burst->period; width /= 2)
			covered = (covered | covered >> width) & ((1u << width) - 1);
		waste += burst->lines * burst->period / __builtin_popcount(covered) - burst->lines;
	}
	strides->count = 0;
	return waste;
}
