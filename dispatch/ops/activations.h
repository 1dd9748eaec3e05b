/* Puts f32 activations in the form that a matrix kernel reads (asm/activations.h). */
#ifndef DISPATCH_OPS_ACTIVATIONS_H
#define DISPATCH_OPS_ACTIVATIONS_H

#include "dispatch/plan.h"

/* Tokens are dimension 1 of the source and batches dimension 2; its rows are dense. */
struct activations {
	struct range range;
	uint64_t step_bytes; /* of a token, or of a block of packed ones */
	uint64_t batch_bytes;
	uint64_t unscales; /* of packed tokens */
};

struct activations activations_as_floats(const struct tensor *x);
struct activations activations_as_tiles(struct plan *plan, const struct tensor *x);
struct activations activations_as_fragments(struct plan *plan, const struct tensor *x,
					    unsigned tiles_log2, bool as_bf16);

#endif
