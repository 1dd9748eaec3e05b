#include "dispatch/ops/activations.h"

#include "asm/activations.h"
#include "kfd/util.h"

#define READ_AHEAD_VALUES 512 /* asm/matmul.h */

enum form {
	FORM_TILES = 1,
	FORM_FRAGMENTS, /* plus 2 * tiles_log2 + as_bf16 */
};

static void convert(struct plan *plan, const char *kernel, const struct tensor *x,
		    const struct activations *to, uint64_t groups_per_token, unsigned tiles_log2,
		    bool as_bf16)
{
	const struct activations_args args = {
		.from = x->address,
		.from_token_bytes = x->nb[1],
		.from_batch_bytes = x->nb[2],
		.to = to->range.start,
		.to_batch_bytes = to->batch_bytes,
		.unscales = to->unscales,
		.to_step_bytes = to->step_bytes,
		.values = x->ne[0],
		.tiles_log2 = tiles_log2,
		.as_bf16 = as_bf16,
	};
	const struct launch launch = {
		.kernel = kernel,
		LAUNCH_ARGS(args),
		.groups = { groups_per_token, x->ne[1], x->ne[2] },
		.threads = ACTIVATION_THREADS,
		.reads = { tensor_range(x) },
		.writes = { to->range },
	};

	plan_launch(plan, &launch);
}

struct activations activations_as_floats(const struct tensor *x)
{
	return (struct activations){ tensor_range(x), x->nb[1], x->nb[2], 0 };
}

struct activations activations_as_tiles(struct plan *plan, const struct tensor *x)
{
	uint64_t tiles = div_up(x->ne[0], TILE_VALUES);
	struct activations to = { .step_bytes = tiles * TILE_BYTES };

	to.batch_bytes = x->ne[1] * to.step_bytes;
	if (plan_conversion(plan, x, FORM_TILES, x->ne[2] * to.batch_bytes, &to.range))
		convert(plan, "quantize_activations", x, &to, tiles, 0, false);
	return to;
}

struct activations activations_as_fragments(struct plan *plan, const struct tensor *x,
					    unsigned tiles_log2, bool as_bf16)
{
	uint64_t block_tokens = FRAGMENT_TOKENS << tiles_log2;
	uint64_t blocks = div_up(x->ne[1], block_tokens);
	uint64_t value_bytes = block_tokens * sizeof(uint16_t);
	struct activations to = { .step_bytes = x->ne[0] * value_bytes };
	uint64_t fragments_bytes = blocks * to.step_bytes;

	to.batch_bytes = fragments_bytes + align_up(blocks * block_tokens * sizeof(float), 256);

	uint64_t bytes = x->ne[2] * to.batch_bytes + READ_AHEAD_VALUES * value_bytes;
	bool fresh = plan_conversion(plan, x, FORM_FRAGMENTS + 2 * tiles_log2 + as_bf16, bytes,
				     &to.range);

	to.unscales = to.range.start + fragments_bytes;
	if (fresh)
		convert(plan, "pack_activations", x, &to, 1, tiles_log2, as_bf16);
	return to;
}
