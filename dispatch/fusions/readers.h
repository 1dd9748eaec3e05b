/* What a fused kernel can do for the matvecs that read its result. */
#ifndef DISPATCH_FUSIONS_READERS_H
#define DISPATCH_FUSIONS_READERS_H

#include "dispatch/ops/products.h"

/* Whether a node is a product that one pass of matvec takes, at most eight tokens wide. */
bool is_small_product(const struct node *node);

/*
 * After group_claim: the tiles that later matvecs will read of a result, which the caller's launch
 * must fill and list among its writes.  They have a row for each values elements of the result,
 * which is contiguous.  The range is empty if no reader wants such tiles.
 */
struct activations tiles_for_readers(struct plan *plan, const struct node *node, uint64_t values);

/* Whether only matvecs read the result, row by row, so that its norm can be deferred to them. */
bool only_matvecs_read(const struct plan *plan, const struct node *node);

#endif
