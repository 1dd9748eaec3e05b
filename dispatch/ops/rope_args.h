#ifndef DISPATCH_OPS_ROPE_ARGS_H
#define DISPATCH_OPS_ROPE_ARGS_H

#include "dispatch/ops/layout.h"

#define ROPE_MAX_PAIRS 1024 /* that rotate */
#define ROPE_AXES 4

/* ggml's numbers.  The last three give each token a position on each of four axes. */
enum rope_mode {
	ROPE_ADJACENT = 0,
	ROPE_HALVES = 2,
	ROPE_SECTIONS = 8,
	ROPE_VISION = 24,
	ROPE_INTERLEAVED = 40,
};

/* The grid's elements are pairs; its rows are heads and its planes are tokens. */
struct rope_args {
	struct grid grid;
	struct view out, x;
	uint64_t positions; /* i32 [axes][tokens] */
	uint64_t factors; /* that divide each pair's angle, or 0 */
	enum rope_mode mode;
	uint32_t first; /* element that rotates */
	uint32_t pairs; /* that rotate */
	uint32_t sections[ROPE_AXES];
	struct divisor cycle; /* their sum */
	float ratio; /* of one pair's angle to that of the pair before */
	/* YaRN */
	float interpolation, extrapolation, ramp_start, ramp_length, magnitude;
};

#endif
