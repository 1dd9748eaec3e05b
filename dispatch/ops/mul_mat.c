/* Its parameters ask for precision or give hints, and every path here satisfies them all. */
#include "asm/matvec.h"
#include "dispatch/ops/ops.h"
#include "dispatch/ops/products.h"
#include "dispatch/ops/weights.h"

#define OUT_TOKEN_LIMIT (UINT64_C(1) << 28)

static const char *check_operands(const struct tensor *weights, const struct tensor *x,
				  const struct tensor *out)
{
	if (!weights->format->decode || x->format != &format_f32 || out->format != &format_f32)
		return "its types are not supported";
	if (!tensor_has_dense_rows(weights) || !tensor_has_dense_rows(x) ||
	    !tensor_has_dense_rows(out))
		return "its rows are not contiguous";
	if (!weights->ne[0] || weights->ne[0] >= WEIGHT_ROW_LIMIT)
		return "its rows are empty or too long";
	if (x->nb[1] > UINT32_MAX || weights->nb[1] > UINT32_MAX || out->nb[1] >= OUT_TOKEN_LIMIT)
		return "its rows are too far apart";
	if (out->ne[2] * (out->ne[2] / weights->ne[2]) > INT32_MAX)
		return "it has too many batches";
	return NULL;
}

const char *lower_mul_mat(struct plan *plan, const struct node *node)
{
	const struct tensor *weights = &node->src[0], *x = &node->src[1], *out = &node->out;
	const char *refusal = check_operands(weights, x, out);

	for (uint64_t outer = 0; !refusal && outer < out->ne[3]; outer++) {
		const struct product product = {
			tensor_slice(weights, outer / (out->ne[3] / weights->ne[3])),
			tensor_slice(x, outer),
			tensor_slice(out, outer),
		};

		if (x->ne[1] > MATVEC_MAX_TOKENS && matmul_takes(weights))
			launch_matmul(plan, &product);
		else
			launch_matvec(plan, &product, 1);
	}
	return refusal;
}
