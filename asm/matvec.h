/*
 * matvecW_FORMAT: weights times up to W tokens, for W of 1, 2, 4 or 8.
 *
 * The arguments are an array of segments.  The groups along x divide among them in order, and each
 * segment names its own row loop, rowsW_FORMAT, so one launch serves any mix of formats: it uses
 * the kernel of the format that needs the most registers.  Grid y counts W tokens, and z batches.
 */
#ifndef ASM_MATVEC_H
#define ASM_MATVEC_H

#include "asm/args.h"

#define MATVEC_ROWS 4 /* that a wave takes at a time */
#define MATVEC_MAX_TOKENS 8

ARGS_BEGIN(matvec);
ARG_U64(weights);
ARG_U64(x); /* tiles (asm/activations.h), or f32 for float weights */
ARG_U64(out); /* f32 */
ARG_U64(row_loop);
ARG_U64(codebook);
ARG_U32(codebook_bytes);
ARG_U32(groups); /* of this segment */
ARG_U32(waves); /* in a group */
ARG_U32(rows);
ARG_U32(values); /* in a row */
ARG_U32(tokens);
ARG_U32(row_bytes);
ARG_U32(x_token_bytes);
ARG_U32(out_token_bytes); /* below 2^28 */
ARG_U32(sharing_reciprocal); /* ceil(2^31 / the batches that share weights) */
ARG_U64(weights_batch_bytes);
ARG_U64(x_batch_bytes);
ARG_U64(out_batch_bytes);
ARGS_END(matvec);

#endif
