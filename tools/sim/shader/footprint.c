#include "tools/sim/shader/footprint.h"

#include "tools/sim/shader/bits.h"

/* lines_seen has a bit for each line's hash, which saves most searches. */
INLINE void add_piece(struct footprint *footprint, uint64_t *lines_seen, uint64_t line,
		      line_mask_t bytes)
{
	uint64_t bit = 1ull << (line * 0x9e3779b97f4a7c15 >> 58);

	for (unsigned i = *lines_seen & bit ? footprint->count : 0; i--;) {
		if (footprint->pieces[i].line == line) {
			footprint->pieces[i].bytes |= bytes;
			return;
		}
	}
	*lines_seen |= bit;
	footprint->pieces[footprint->count].line = line;
	footprint->pieces[footprint->count++].bytes = bytes;
}

INLINE void add_run(struct footprint *footprint, uint64_t *lines_seen, uint64_t start,
		    uint64_t length)
{
	while (length) {
		unsigned offset = start % LINE_BYTES, bytes = MIN(length, LINE_BYTES - offset);

		add_piece(footprint, lines_seen, start / LINE_BYTES,
			  ~(line_mask_t)0 >> (LINE_BYTES - bytes) << offset);
		start += bytes;
		length -= bytes;
	}
}

static void attach_shadows(struct footprint *footprint, struct recent_shadows *recent)
{
	struct shadow *shadow = NULL;
	unsigned kept = 0;

	for (unsigned i = 0; i < footprint->count; i++) {
		uint64_t address = footprint->pieces[i].line * LINE_BYTES;

		if (!shadow || address - shadow->mapping.address >= shadow->mapping.size)
			shadow = shadow_at(recent, address);
		if (kept != i)
			footprint->pieces[kept] = footprint->pieces[i];
		footprint->pieces[kept].shadow = shadow;
		kept += shadow != NULL;
	}
	footprint->count = kept;
}

VECTORISED void footprint_find(struct footprint *footprint, struct recent_shadows *recent,
			       const uint64_t *addresses, unsigned count, unsigned bytes)
{
	uint32_t run_ends = 1u << (count - 1);
	uint64_t lines_seen = 0;
	unsigned first = 0;

	if (count == LANES) {
#pragma omp simd reduction(| : run_ends)
		for (int l = 0; l < LANES - 1; l++)
			run_ends |= all_if(addresses[l + 1] - addresses[l] > bytes) & lane_bit(l);
	}
	footprint->count = 0;
	EACH_BIT (last, run_ends) {
		add_run(footprint, &lines_seen, addresses[first],
			addresses[last] - addresses[first] + bytes);
		first = last + 1;
	}
	attach_shadows(footprint, recent);
}
