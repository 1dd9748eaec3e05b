#include "dispatch/fusions/readers.h"

#include "asm/matvec.h"
#include "dispatch/fusions/group.h"

bool is_small_product(const struct node *node)
{
	if (!node_is(node, OP_MUL_MAT) && !node_is(node, OP_MUL_MAT_ID))
		return false;

	const struct product product = product_of(node);

	if (!tensor_elements(&node->out) || product_refusal(&product))
		return false;
	if (product.ids.format)
		return !product_is_large(&product);
	return tensor_rows(&product.out) == product.out.ne[1] &&
	       product.out.ne[1] <= MATVEC_MAX_TOKENS;
}

static bool multiplies_rows(const struct plan *plan, const struct node *reader,
			    const struct node *node, uint64_t values)
{
	return is_small_product(reader) && other_source(reader, node) == &reader->src[0] &&
	       reader->src[1].ne[0] == values && is_whole_result(plan, &reader->src[1]);
}

struct activations tiles_for_readers(struct plan *plan, const struct node *node, uint64_t values)
{
	for (const struct node *reader = NULL; (reader = next_reader(plan, node, reader));) {
		struct tensor x = reader->src[1];

		if (multiplies_rows(plan, reader, node, values) &&
		    format_is_quantized(reader->src[0].format) && fold_rows(&x))
			return reserve_tiles(plan, &x);
	}
	return (struct activations){ 0 };
}

bool only_matvecs_read(const struct plan *plan, const struct node *node)
{
	for (const struct node *reader = NULL; (reader = next_reader(plan, node, reader));)
		if (!multiplies_rows(plan, reader, node, node->out.ne[0]) ||
		    (node_is(reader, OP_MUL_MAT_ID) && reader->src[1].ne[1] > 1))
			return false;
	return node->internal;
}
