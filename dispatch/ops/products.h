/* The two ways to multiply weights by activations. */
#ifndef DISPATCH_OPS_PRODUCTS_H
#define DISPATCH_OPS_PRODUCTS_H

#include "dispatch/plan.h"

#define MATVEC_SEGMENTS 3

/* out = weights times x, all with dense rows and at most three dimensions; x and out are f32. */
struct product {
	struct tensor weights, x, out;
};

/* One launch for up to MATVEC_SEGMENTS products that have the same x. */
void launch_matvec(struct plan *plan, const struct product *products, size_t count);

bool matmul_takes(const struct tensor *weights);
void launch_matmul(struct plan *plan, const struct product *product);

#endif
