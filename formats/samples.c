#include "formats/samples.h"

#include <math.h>

#define LOUDEST 4.0f
#define QUIETEST 0.05f
#define SCALED_TOGETHER 32

static bool is_moderate(const struct format *format, const uint8_t *block)
{
	float weights[LARGEST_BLOCK_WEIGHTS], largest = 0;

	format->decode(block, weights);
	for (uint32_t i = 0; i < format->block_weights; i++) {
		if (!(fabsf(weights[i]) <= LOUDEST))
			return false;
		largest = fmaxf(largest, fabsf(weights[i]));
	}
	return largest >= QUIETEST;
}

void sample_blocks(const struct format *format, random_source *draw, uint8_t *blocks, size_t count)
{
	for (uint8_t *block = blocks; count--; block += format->block_bytes) {
		do
			for (uint32_t i = 0; i < format->block_bytes; i++)
				block[i] = draw() >> 24;
		while (!is_moderate(format, block));
	}
}

void sample_activations(random_source *draw, float *values, size_t count)
{
	for (size_t start = 0; start < count; start += SCALED_TOGETHER) {
		int exponent = -7 - (int)(draw() % 3), peak = draw() % SCALED_TOGETHER;

		for (int i = 0; i < SCALED_TOGETHER && start + i < count; i++)
			values[start + i] =
				ldexpf(i == peak ? 127 : (int)(draw() % 255) - 127, exponent);
	}
}

void sample_hadamard(float *matrix, size_t rows)
{
	for (size_t i = 0; i < rows * rows; i++)
		matrix[i] = (__builtin_parityll(i / rows & i) ? -1.0f : 1.0f) / sqrtf((float)rows);
}
