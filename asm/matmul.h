/*
 * matmulT_FORMAT: weights times a block of T tiles of 16 tokens, for T of 1, 2, 4 or 8, by WMMA.
 *
 * Each of a group's eight waves multiplies 32 rows by one group of 32 values at a time.  The waves
 * divide as 1 << split_log2 along the rows' length, which gives small matrices more groups, and
 * the rest across rows.  Grid: blocks of tokens, blocks of rows, batches.
 */
#ifndef ASM_MATMUL_H
#define ASM_MATMUL_H

#include "asm/args.h"

#define MATMUL_THREADS 256 /* also the rows of a group that is not split */
#define MATMUL_MAX_TILES_LOG2 3
#define MATMUL_MAX_SPLIT_LOG2 3

ARGS_BEGIN(matmul);
ARG_U64(weights);
ARG_U64(x); /* fragments (asm/activations.h); 512 values past the last block must be readable */
ARG_U64(unscales); /* readable to the end of the last block */
ARG_U64(out); /* f32 */
ARG_U64(codebook);
ARG_U32(codebook_bytes);
ARG_U32(split_log2);
ARG_U32(rows);
ARG_U32(values); /* in a row: a multiple of 32 */
ARG_U32(tokens);
ARG_U32(row_bytes); /* below 2^24 */
ARG_U32(x_block_bytes);
ARG_U32(out_token_bytes);
ARG_U32(sharing_reciprocal); /* ceil(2^31 / the batches that share weights) */
ARG_U64(weights_batch_bytes);
ARG_U64(x_batch_bytes); /* of unscales too */
ARG_U64(out_batch_bytes);
ARGS_END(matmul);

#endif
