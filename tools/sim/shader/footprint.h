/* The cache lines, and the bytes in them, that one instruction touches. */
#ifndef SIM_SHADER_FOOTPRINT_H
#define SIM_SHADER_FOOTPRINT_H

#include "tools/sim/model/parameters.h"
#include "tools/sim/shader/lanes.h"
#include "tools/sim/shader/shadow.h"

#define MAX_PIECES (2 * LANES)
#define SHAPE_SLOT_BITS 12

typedef unsigned __int128 line_mask_t; /* a bit for each byte */

struct piece {
	line_mask_t bytes;
	uint32_t words; /* a bit for each that has some of the bytes */
	uint32_t line; /* after the footprint's first */
};

/* A footprint less its place.  Loops repeat a few shapes, so each thread keeps those it has met. */
struct shape {
	lanes_t offsets;
	uint32_t key; /* the access's size, and the first byte's place in its line */
	unsigned count;
	uint32_t last_line;
	struct piece pieces[MAX_PIECES];
};

struct shapes {
	struct shape slots[1 << SHAPE_SLOT_BITS];
};

struct footprint {
	struct shadow *shadow;
	uint64_t first_line; /* in the shadow */
	const struct piece *pieces;
	unsigned count;
	bool scattered; /* its lines are not one run */
};

/* Each lane touches bytes bytes at first + offsets[lane], all in shadow.  Valid until the next. */
struct footprint footprint_find(struct shapes *shapes, struct shadow *shadow, uint64_t first,
				const uint32_t *offsets, unsigned bytes);

#define EACH_PIECE(piece, footprint) \
	for (const struct piece *piece = (footprint)->pieces; \
	     piece < (footprint)->pieces + (footprint)->count; piece++)

INLINE uint64_t line_address(const struct footprint *footprint, const struct piece *piece)
{
	return footprint->shadow->mapping.address +
	       (footprint->first_line + piece->line) * LINE_BYTES;
}

#endif
