#ifndef DISPATCH_OPS_CONV_ARGS_H
#define DISPATCH_OPS_CONV_ARGS_H

#include "dispatch/ops/layout.h"

#define CONV_TOKENS 8 /* that a thread takes */

/* The grid is [channel][tokens / CONV_TOKENS][sequence]. */
struct conv_args {
	struct grid grid;
	struct view out; /* [channel][token][sequence] */
	struct view x; /* [taps - 1 + tokens][channel][sequence] */
	struct view weights; /* [tap][channel] */
	uint32_t taps, tokens;
};

#endif
