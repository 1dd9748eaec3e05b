#include "asm/matmul.h"

#include "asm/activations.h"
#include "dispatch/ops/activations.h"
#include "dispatch/ops/products.h"
#include "dispatch/ops/weights.h"

/* Unpacking a step's weights takes about as long as multiplying them by this many tokens. */
#define UNPACK_COST_TOKENS 16
#define GROUPS_PER_CU 3 /* fewer would leave some idle at the end */

bool matmul_takes(const struct tensor *weights)
{
	return weights->format != &format_f32 && weights->ne[0] % GROUP_VALUES == 0 &&
	       weights->nb[1] < WEIGHT_ROW_LIMIT;
}

static unsigned choose_tiles_log2(uint64_t tokens)
{
	uint64_t least_cost = UINT64_MAX;
	unsigned best = 0;

	for (unsigned tiles_log2 = 0; tiles_log2 <= MATMUL_MAX_TILES_LOG2; tiles_log2++) {
		uint64_t block_tokens = FRAGMENT_TOKENS << tiles_log2;
		uint64_t cost = div_up(tokens, block_tokens) * (block_tokens + UNPACK_COST_TOKENS);

		if (cost <= least_cost) {
			least_cost = cost;
			best = tiles_log2;
		}
	}
	return best;
}

/* Few tokens leave the speed to memory, and a full split reads it in the longest runs. */
static unsigned choose_split_log2(const struct plan *plan, const struct tensor *out,
				  unsigned tiles_log2)
{
	uint64_t blocks = div_up(out->ne[1], FRAGMENT_TOKENS << tiles_log2) * out->ne[2];
	unsigned split_log2 = MATMUL_MAX_TILES_LOG2 - tiles_log2;

	while (split_log2 < MATMUL_MAX_SPLIT_LOG2 &&
	       blocks * div_up(out->ne[0], MATMUL_THREADS >> split_log2) <
		       GROUPS_PER_CU * plan->cu_count)
		split_log2++;
	return split_log2;
}

void launch_matmul(struct plan *plan, const struct product *product)
{
	const struct tensor *weights = &product->weights, *out = &product->out;
	unsigned tiles_log2 = choose_tiles_log2(out->ne[1]);
	const struct activations x = activations_as_fragments(plan, &product->x, tiles_log2,
							      weights->format == &format_bf16);
	const struct kernel_name kernel = format_kernel("matmul", 1 << tiles_log2, weights->format);
	const struct matmul_args args = {
		.weights = weights->address,
		.x = x.range.start,
		.unscales = x.unscales,
		.out = out->address,
		.codebook = plan_codebook(plan, weights->format),
		.codebook_bytes = codebook_bytes(weights->format->codebook),
		.split_log2 = choose_split_log2(plan, out, tiles_log2),
		.rows = weights->ne[1],
		.values = weights->ne[0],
		.tokens = out->ne[1],
		.row_bytes = weights->nb[1],
		.x_block_bytes = x.step_bytes,
		.out_token_bytes = out->nb[1],
		.sharing_reciprocal = reciprocal_of(out->ne[2] / weights->ne[2]),
		.weights_batch_bytes = weights->nb[2],
		.x_batch_bytes = x.batch_bytes,
		.out_batch_bytes = out->nb[2],
	};
	const struct launch launch = {
		.kernel = kernel.text,
		LAUNCH_ARGS(args),
		.groups = { div_up(args.tokens, FRAGMENT_TOKENS << tiles_log2),
			    div_up(args.rows, MATMUL_THREADS >> args.split_log2), out->ne[2] },
		.threads = MATMUL_THREADS,
		.lds_bytes = args.codebook_bytes,
		.reads = { tensor_range(weights), x.range },
		.writes = { tensor_range(out) },
	};

	plan_launch(plan, &launch);
}
