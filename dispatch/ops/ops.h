#ifndef DISPATCH_OPS_OPS_H
#define DISPATCH_OPS_OPS_H

#include "dispatch/plan.h"

/*
 * Adds a node's launches to the plan and returns NULL, or returns why it cannot, as words that
 * follow "because".  The same call decides what HRX0 claims, so a refusal must not depend on
 * addresses.  The output has at least one element.
 */
typedef const char *lowering(struct plan *plan, const struct node *node);

/* Several ops may share a lowering. */
#define OP(name, lower, sources, params) lowering lower;
#include "dispatch/ops/ops.def"
#undef OP

enum op_id {
#define OP(name, lower, sources, params) OP_##name,
#include "dispatch/ops/ops.def"
#undef OP
};

struct op {
	enum op_id id;
	const char *name;
	lowering *lower;
	uint8_t sources;
	uint16_t params;
};

static inline bool node_is(const struct node *node, enum op_id id)
{
	return node->op->id == id;
}

/* By the name that ggml_op_desc gives, or NULL. */
const struct op *op_find(const char *name);

#define GLU_SWAPPED 1 /* the parameter */

/* A GLU with one source has its gate and its value in the halves of each row: makes them two. */
struct node split_glu(const struct node *node);

struct transfer {
	uint64_t to;
	uint64_t from; /* 0 to fill */
	uint64_t bytes;
	uint64_t fill; /* a byte; so wide that there is no padding to spoil a comparison */
};

void launch_transfer(struct plan *plan, const struct transfer *transfer);

#endif
