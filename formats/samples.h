/* Random operands for checks of the kernels. */
#ifndef FORMATS_SAMPLES_H
#define FORMATS_SAMPLES_H

#include "formats/formats.h"

#define LARGEST_BLOCK_WEIGHTS 256

/* Gives 32 random bits. */
typedef uint32_t random_source(void);

/* Random bytes, so every bit and codebook entry is used, in blocks whose weights are moderate. */
void sample_blocks(const struct format *format, random_source *draw, uint8_t *blocks, size_t count);

/* Values below 1 that int8 and f16 hold exactly, so that products can be checked tightly. */
void sample_activations(random_source *draw, float *values, size_t count);

/* Sylvester's matrix of a power of two rows, scaled to be orthogonal. */
void sample_hadamard(float *matrix, size_t rows);

#endif
