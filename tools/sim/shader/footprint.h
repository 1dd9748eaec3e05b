/* The cache lines, and the bytes in them, that one instruction touches. */
#ifndef SIM_SHADER_FOOTPRINT_H
#define SIM_SHADER_FOOTPRINT_H

#include "tools/sim/model/parameters.h"
#include "tools/sim/shader/lanes.h"
#include "tools/sim/shader/shadow.h"

typedef unsigned __int128 line_mask_t; /* a bit for each byte */

struct piece {
	line_mask_t bytes;
	uint64_t line; /* an address, divided by LINE_BYTES */
	struct shadow *shadow;
};

struct footprint {
	unsigned count;
	struct piece pieces[2 * LANES];
};

/* Of count accesses, 1 or LANES, of bytes each.  Leaves out what is not mapped. */
void footprint_find(struct footprint *footprint, struct recent_shadows *recent,
		    const uint64_t *addresses, unsigned count, unsigned bytes);

/* In its shadow. */
INLINE uint64_t piece_index(const struct piece *piece)
{
	return piece->line - piece->shadow->mapping.address / LINE_BYTES;
}

#endif
