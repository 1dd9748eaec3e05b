/* FLASH_ATTN_EXT, and what a fusion can have it do with its result. */
#ifndef DISPATCH_OPS_ATTENTION_H
#define DISPATCH_OPS_ATTENTION_H

#include "dispatch/plan.h"

struct attention_options {
	/* Multiplies the result by sigmoid(gate): f32, shaped as the node's output, with any
	 * strides. */
	struct tensor gate;
};

/* As a lowering: returns NULL, or why it cannot run the node with these options. */
const char *launch_attention(struct plan *plan, const struct node *node,
			     const struct attention_options *options);

#endif
