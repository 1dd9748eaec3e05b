/* The fusions around a matvec. */
#include "dispatch/ops/products.h"

#include "asm/matvec.h"
#include "dispatch/fusions/fusions.h"
#include "dispatch/fusions/group.h"

const char *fuse_siblings(struct plan *plan, struct node *first)
{
	const struct tensor *x = &first->src[1];
	const struct step *producer = plan_step(plan, x->producer);
	struct product products[MATVEC_SEGMENTS];
	struct group group = { 0 };

	if (!producer || tensor_rows(x) > MATVEC_MAX_TOKENS || x->ne[3] > 1)
		return no_match;
	for (struct node *node = first; node && group.count < MATVEC_SEGMENTS;
	     node = next_reader(plan, &producer->node, node))
		if (node_is(node, OP_MUL_MAT) && !memcmp(&node->src[1], x, sizeof(*x)))
			group_add(&group, node, ROLE_RESULT);

	const char *refusal = group.count > 1 ? group_claim(plan, &group) : no_match;

	for (size_t i = 0; i < group.count; i++) {
		const struct node *node = group.members[i].node;

		products[i] = (struct product){ node->src[0], node->src[1], node->out };
	}
	if (!refusal)
		launch_matvec(plan, products, group.count);
	return refusal;
}
