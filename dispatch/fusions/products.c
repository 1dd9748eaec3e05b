/* The fusions around a matvec; asm/matvec.h has what its kernel can do. */
#include "asm/activations.h"
#include "asm/matvec.h"
#include "dispatch/fusions/fusions.h"
#include "dispatch/fusions/patterns.h"
#include "dispatch/fusions/readers.h"
#include "dispatch/fusions/slot_sum.h"
#include "dispatch/ops/grid.h"

/* A product and its bias, if it has one. */
struct biased {
	struct node *product;
	struct node *last; /* the addition, or else the product */
};

static bool adds_bias(const struct node *add, const struct node *product)
{
	const struct tensor *bias = other_source(add, product);

	if (!node_is(product, OP_MUL_MAT_ID))
		return !bias->producer && is_row_of(bias, &add->out);
	return bias == &add->src[1] && is_packed_f32(bias) && bias->ne[0] == add->out.ne[0] &&
	       bias->ne[1] == product->src[0].ne[2] && bias->nb[1] <= UINT32_MAX &&
	       same_shape(&add->out, &product->out) &&
	       !memcmp(&add->src[2], &product->src[2], sizeof(struct tensor));
}

static struct biased with_bias(const struct plan *plan, struct node *product)
{
	struct node *add =
		combined_by(plan, product, node_is(product, OP_MUL_MAT_ID) ? OP_ADD_ID : OP_ADD);

	return (struct biased){ product, add && adds_bias(add, product) ? add : product };
}

static void add_biased(struct group *group, struct biased biased, enum role role)
{
	group_add(group, biased.product, ROLE_INNER);
	group_add(group, biased.last, role);
}

static struct matvec matvec_of(struct biased biased, const struct node *result)
{
	struct matvec matvec = { .product = product_of(biased.product) };

	if (biased.last != biased.product)
		matvec.bias = *other_source(biased.last, biased.product);
	matvec.product.out.address = result->out.address;
	return matvec;
}

static bool same_activations(const struct node *a, const struct node *b)
{
	return a->op == b->op && !memcmp(&a->src[1], &b->src[1], 2 * sizeof(struct tensor));
}

static bool can_start(const struct node *node)
{
	return is_small_product(node) && is_packed_f32(&node->out);
}

const char *fuse_siblings(struct plan *plan, struct node *first)
{
	const struct step *producer = plan_step(plan, first->src[1].producer);
	struct biased siblings[MATVEC_SEGMENTS];
	struct matvec matvecs[MATVEC_SEGMENTS];
	struct group group = { 0 };
	size_t count = 0;

	if (!producer || !can_start(first))
		return no_match;
	for (struct node *node = first; node && count < MATVEC_SEGMENTS;
	     node = next_reader(plan, &producer->node, node)) {
		if (!same_activations(node, first) || !can_start(node))
			continue;
		siblings[count] = with_bias(plan, node);
		add_biased(&group, siblings[count++], ROLE_RESULT);
	}

	const char *refusal = count > 1 ? group_claim(plan, &group) : no_match;

	if (refusal)
		return refusal;
	for (size_t i = 0; i < count; i++)
		matvecs[i] = matvec_of(siblings[i], siblings[i].last);
	launch_matvec(plan, matvecs, count);
	return NULL;
}

static struct node *find_glu(const struct plan *plan, const struct node *node,
			     struct gating *gating)
{
	struct node *glu = next_reader(plan, node, NULL);

	return glu && gating_of(glu, gating) ? sole_reader(plan, node, glu->op->id) : NULL;
}

/* The gate or the value of a GLU: all or some rows of a product. */
struct half {
	struct biased biased;
	uint64_t first_row;
};

static bool find_half(const struct plan *plan, const struct node *glu, int which, struct half *half)
{
	struct tensor source = glu->src[glu->src[1].format ? which : 0];
	struct node *last = pending_producer(plan, &source), *product = last;

	if (last && (node_is(last, OP_ADD) || node_is(last, OP_ADD_ID)))
		product = pending_producer(plan, &last->src[0]);
	if (!product || !can_start(product) || !is_packed_f32(&glu->out))
		return false;
	half->biased = with_bias(plan, product);
	half->first_row = (source.address - last->out.address) / sizeof(float);
	if (!glu->src[1].format && which != glu->params[GLU_SWAPPED])
		half->first_row += glu->out.ne[0];
	for (int i = 1; i < 4; i++)
		if (source.ne[i] != last->out.ne[i] ||
		    (source.ne[i] > 1 && source.nb[i] != last->out.nb[i]))
			return false;
	return half->biased.last == last && holds_f32(&source) && tensor_has_dense_rows(&source) &&
	       half->first_row + glu->out.ne[0] <= last->out.ne[0];
}

static struct matvec matvec_of_half(const struct half *half, const struct node *glu)
{
	struct matvec matvec = matvec_of(half->biased, glu);
	struct tensor *weights = &matvec.product.weights, *out = &matvec.product.out;

	weights->address += half->first_row * weights->nb[1];
	weights->ne[1] = out->ne[0] = glu->out.ne[0];
	*out = packed_tensor(&format_f32, out->ne);
	out->address = glu->out.address;
	if (matvec.bias.format) {
		matvec.bias.address += half->first_row * sizeof(float);
		matvec.bias.ne[0] = out->ne[0];
	}
	return matvec;
}

static bool same_experts(const struct half *gate, const struct half *up)
{
	const struct tensor *a = &gate->biased.product->src[0], *b = &up->biased.product->src[0];

	return a->ne[1] == b->ne[1] && a->ne[2] == b->ne[2];
}

static struct activations tiles_of(struct plan *plan, const struct node *node)
{
	return node->out.ne[0] % GROUP_VALUES ? (struct activations){ 0 }
					      : tiles_for_readers(plan, node, node->out.ne[0]);
}

const char *fuse_glu(struct plan *plan, struct node *first)
{
	struct gating gating;
	struct half gate, up;
	struct group group = { 0 };
	struct node *glu =
		can_start(first) ? find_glu(plan, with_bias(plan, first).last, &gating) : NULL;

	if (!glu)
		return no_match;
	if (!find_half(plan, glu, 0, &gate) || !find_half(plan, glu, 1, &up) ||
	    !same_activations(gate.biased.product, up.biased.product) || !same_experts(&gate, &up))
		return "gate and up are not products of the same activations";
	add_biased(&group, gate.biased, ROLE_INNER);
	add_biased(&group, up.biased, ROLE_INNER);
	group_add(&group, glu, ROLE_RESULT);

	const char *refusal = group_claim(plan, &group);

	if (refusal)
		return refusal;

	struct matvec matvec = matvec_of_half(&gate, glu);
	const struct matvec second = matvec_of_half(&up, glu);

	matvec.up = second.product.weights;
	matvec.up_bias = second.bias;
	matvec.gating = gating;
	matvec.tiles = tiles_of(plan, glu);
	launch_matvec(plan, &matvec, 1);
	return NULL;
}

/* What may follow a sum of products: the residual, and the first half of the next norm. */
struct tail {
	struct node *sum, *residual_add, *norm, *gain;
};

static struct node *result_of(const struct tail *tail)
{
	return tail->residual_add ? tail->residual_add : tail->sum;
}

static void find_next_norm(const struct plan *plan, struct tail *tail)
{
	const struct node *result = result_of(tail);
	uint64_t rows = result->out.ne[0];
	struct node *norm = find_reader(plan, result, OP_RMS_NORM);
	struct node *gain = find_gain(plan, norm);

	if (gain && rows % GROUP_VALUES == 0 && rows / GROUP_VALUES <= MATVEC_NORM_GROUPS &&
	    is_whole_result(plan, &norm->src[0]) && norm->out.ne[0] == rows &&
	    only_matvecs_read(plan, gain)) {
		tail->norm = norm;
		tail->gain = gain;
	}
}

static struct tail find_tail(const struct plan *plan, struct node *sum, bool with_norm)
{
	struct tail tail = { .sum = sum, .residual_add = find_residual(plan, sum) };

	if (with_norm)
		find_next_norm(plan, &tail);
	return tail;
}

static const char *claim_with_tail(struct plan *plan, struct group *group, const struct tail *tail)
{
	group_add(group, tail->sum, ROLE_INNER);
	group_add(group, result_of(tail), ROLE_RESULT);
	group_add(group, tail->norm, ROLE_INNER);
	group_add(group, tail->gain, ROLE_RESULT);
	return group_claim(plan, group);
}

/* Dividing by the root mean square commutes with the readers' products, so they do it. */
static void launch_with_tail(struct plan *plan, struct matvec *matvec, const struct tail *tail)
{
	if (tail->residual_add)
		matvec->residual = *other_source(tail->residual_add, tail->sum);
	if (tail->gain) {
		const struct tensor *scaled = &tail->gain->out;
		uint64_t groups = tensor_elements(scaled) / GROUP_VALUES;

		matvec->gains = *other_source(tail->gain, tail->norm);
		matvec->scaled = *scaled;
		matvec->squares = plan_companion(plan, scaled, groups * sizeof(float));
		plan_step(plan, scaled->producer)->norm =
			(struct deferred_norm){ matvec->squares, node_float(tail->norm, 0) };
	}
	matvec->tiles = tiles_of(plan, tail->gain ? tail->gain : result_of(tail));
	launch_matvec(plan, matvec, 1);
}

static const char *fuse_product(struct plan *plan, struct node *first, bool with_norm)
{
	if (!can_start(first))
		return no_match;

	const struct biased biased = with_bias(plan, first);
	const struct tail tail = find_tail(plan, biased.last, with_norm);
	struct group group = { 0 };

	if (with_norm ? !tail.norm : result_of(&tail) == first)
		return no_match;
	add_biased(&group, biased, ROLE_INNER);

	const char *refusal = claim_with_tail(plan, &group, &tail);

	if (!refusal) {
		struct matvec matvec = matvec_of(biased, result_of(&tail));

		launch_with_tail(plan, &matvec, &tail);
	}
	return refusal;
}

const char *fuse_residual(struct plan *plan, struct node *first)
{
	return fuse_product(plan, first, false);
}

const char *fuse_residual_norm(struct plan *plan, struct node *first)
{
	return fuse_product(plan, first, true);
}

static const char *fuse_experts(struct plan *plan, struct node *first, bool with_norm)
{
	if (!can_start(first))
		return no_match;

	const struct biased biased = with_bias(plan, first);
	struct node *weighted = combined_by(plan, biased.last, OP_MUL);
	struct group group = { 0 };
	struct node *sum = weighted && same_shape(&weighted->out, &first->out)
				   ? gather_slot_sum(plan, &group, weighted, biased.last)
				   : NULL;

	if (!sum)
		return no_match;

	const struct tail tail = find_tail(plan, sum, with_norm);

	if (with_norm && !tail.norm)
		return no_match;
	add_biased(&group, biased, ROLE_INNER);

	const char *refusal = claim_with_tail(plan, &group, &tail);

	if (refusal)
		return refusal;

	struct matvec matvec = matvec_of(biased, result_of(&tail));

	matvec.shares = *other_source(weighted, biased.last);
	matvec.product.out.ne[1] = 1;
	matvec.product.out.nb[2] = matvec.product.out.ne[0] * sizeof(float);
	launch_with_tail(plan, &matvec, &tail);
	return NULL;
}

const char *fuse_expert_sum(struct plan *plan, struct node *first)
{
	return fuse_experts(plan, first, false);
}

const char *fuse_expert_sum_norm(struct plan *plan, struct node *first)
{
	return fuse_experts(plan, first, true);
}
