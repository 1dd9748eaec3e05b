#include "dispatch/fusions/patterns.h"

#include <math.h>

#define GLU_ALPHA 2 /* parameters */
#define GLU_LIMIT 3
#define PRODUCT_HINT 1
#define HINT_HADAMARD 1

static const struct tensor *source_from(const struct node *node, const struct node *producer)
{
	return &node->src[other_source(node, producer) == &node->src[0]];
}

struct node *combined_by(const struct plan *plan, const struct node *node, enum op_id op)
{
	struct node *reader = sole_reader(plan, node, op);

	return reader && other_source(reader, node) && is_packed_f32(&reader->out) &&
			       is_whole_result(plan, source_from(reader, node)) &&
			       same_shape(source_from(reader, node), &reader->out) &&
			       reader->out.ne[0] == node->out.ne[0]
		       ? reader
		       : NULL;
}

struct node *find_gain(const struct plan *plan, const struct node *norm)
{
	struct node *gain = combined_by(plan, norm, OP_MUL);

	return gain && is_row_of(other_source(gain, norm), &gain->out) ? gain : NULL;
}

struct node *find_residual(const struct plan *plan, const struct node *node)
{
	struct node *add = combined_by(plan, node, OP_ADD);
	const struct tensor *residual = add ? other_source(add, node) : NULL;

	return add && is_packed_f32(residual) && same_shape(residual, &add->out) &&
			       !pending_producer(plan, residual)
		       ? add
		       : NULL;
}

/* The hint promises Sylvester's matrix, made orthogonal.  Nor does ggml's CPU read it. */
uint64_t hadamard_values(const struct node *node)
{
	uint64_t values = node->out.ne[0];

	return node_is(node, OP_MUL_MAT) && node->params[PRODUCT_HINT] == HINT_HADAMARD &&
			       !(values & (values - 1)) &&
			       has_shape(&node->src[0], values, values, 1, 1) &&
			       is_packed_f32(&node->src[1]) && is_packed_f32(&node->out)
		       ? values
		       : 0;
}

struct node *find_hadamard(const struct plan *plan, const struct node *node)
{
	struct node *product = sole_reader(plan, node, OP_MUL_MAT);
	uint64_t values = product ? hadamard_values(product) : 0;

	return values && node->out.ne[0] % values == 0 && reads_whole(plan, product, 1, node)
		       ? product
		       : NULL;
}

/* Each of these is x times the sigmoid of a polynomial. */
bool gating_of(const struct node *node, struct gating *gating)
{
	const float gelu = 2 * sqrtf(2 / (float)M_PI);

	switch (node->op->id) {
	case OP_SWIGLU:
		*gating = (struct gating){ 1, 0, INFINITY, 0 };
		break;
	case OP_GEGLU:
		*gating = (struct gating){ gelu, gelu * 0.044715f, INFINITY, 0 };
		break;
	case OP_GEGLU_QUICK:
		*gating = (struct gating){ 1.702f, 0, INFINITY, 0 };
		break;
	case OP_SWIGLU_CLAMP:
		*gating = (struct gating){ 1, 0, node_float(node, GLU_LIMIT), 0 };
		break;
	case OP_SWIGLU_OAI:
		*gating = (struct gating){ node_float(node, GLU_ALPHA), 0,
					   node_float(node, GLU_LIMIT), 1 };
		break;
	default:
		return false;
	}
	gating->linear *= -(float)M_LOG2E;
	gating->cubic *= -(float)M_LOG2E;
	return true;
}
