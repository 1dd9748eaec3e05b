#include "asm/matvec.h"

#include "dispatch/ops/activations.h"
#include "dispatch/ops/products.h"
#include "dispatch/ops/weights.h"

#define WAVES 4
/* A group with a codebook takes more rows, up to here, to pay for staging it. */
#define GROUPS_PER_CU_WITH_CODEBOOK 16

static unsigned width_for(uint64_t tokens)
{
	unsigned width = 1;

	while (width < tokens && width < MATVEC_MAX_TOKENS)
		width *= 2;
	return width;
}

static uint64_t count_groups(const struct plan *plan, const struct tensor *weights)
{
	uint64_t groups = div_up(weights->ne[1], WAVES * MATVEC_ROWS);

	if (!weights->format->codebook)
		return groups;
	return div_up(groups, div_up(groups, GROUPS_PER_CU_WITH_CODEBOOK * plan->cu_count));
}

static struct matvec_args describe(struct plan *plan, const struct product *product,
				   const struct activations *x, unsigned width)
{
	const struct tensor *weights = &product->weights, *out = &product->out;

	return (struct matvec_args){
		.weights = weights->address,
		.x = x->range.start,
		.out = out->address,
		.row_loop = plan_function(plan, format_kernel("rows", width, weights->format).text),
		.codebook = plan_codebook(plan, weights->format),
		.codebook_bytes = codebook_bytes(weights->format->codebook),
		.groups = count_groups(plan, weights),
		.waves = WAVES,
		.rows = weights->ne[1],
		.values = weights->ne[0],
		.tokens = out->ne[1],
		.row_bytes = weights->nb[1],
		.x_token_bytes = x->step_bytes,
		.out_token_bytes = out->nb[1],
		.sharing_reciprocal = reciprocal_of(out->ne[2] / weights->ne[2]),
		.weights_batch_bytes = weights->nb[2],
		.x_batch_bytes = x->batch_bytes,
		.out_batch_bytes = out->nb[2],
	};
}

void launch_matvec(struct plan *plan, const struct product *products, size_t count)
{
	const struct tensor *x = &products[0].x;
	unsigned width = width_for(x->ne[1]);
	struct matvec_args segments[MATVEC_SEGMENTS];
	struct kernel_name kernel = { 0 };
	uint32_t most_vgprs = 0;
	struct launch launch = {
		.args = segments,
		.args_bytes = count * sizeof(*segments),
		.groups = { 0, div_up(x->ne[1], width), x->ne[2] },
		.threads = 32 * WAVES,
	};

	for (size_t i = 0; i < count; i++) {
		const struct format *format = products[i].weights.format;
		const struct activations form = format_is_quantized(format)
							? activations_as_tiles(plan, x)
							: activations_as_floats(x);
		const struct kernel_name own = format_kernel("matvec", width, format);
		uint32_t vgprs = plan_kernel_vgprs(plan, own.text);

		if (vgprs >= most_vgprs) {
			most_vgprs = vgprs;
			kernel = own;
		}
		segments[i] = describe(plan, &products[i], &form, width);
		launch.groups[0] += segments[i].groups;
		launch.lds_bytes = max_u64(launch.lds_bytes, segments[i].codebook_bytes);
		launch.reads[2 * i] = tensor_range(&products[i].weights);
		launch.reads[2 * i + 1] = form.range;
		launch.writes[i] = tensor_range(&products[i].out);
	}
	launch.kernel = kernel.text;
	plan_launch(plan, &launch);
}
