#include "tests/ops/blocks.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_TESTS 512
#define LOUDEST 4.0f
#define QUIETEST 0.05f

enum ggml_type blocks_type(const struct format *format)
{
	for (int type = 0; type < GGML_TYPE_COUNT; type++)
		if (ggml_type_name(type) && !strcmp(ggml_type_name(type), format->name))
			return type;
	skip();
	return GGML_TYPE_COUNT;
}

static bool is_moderate(const struct format *format, const uint8_t *block)
{
	float weights[256], largest = 0;

	format->decode(block, weights);
	for (uint32_t i = 0; i < format->block_weights; i++) {
		if (!(fabsf(weights[i]) <= LOUDEST))
			return false;
		largest = fmaxf(largest, fabsf(weights[i]));
	}
	return largest >= QUIETEST;
}

struct ggml_tensor *blocks_random(const struct format *format, int64_t values, int64_t rows,
				  int64_t ne2, int64_t ne3)
{
	struct ggml_tensor *tensor = trial_tensor(blocks_type(format), values, rows, ne2, ne3);
	uint8_t *end = (uint8_t *)tensor->data + ggml_nbytes(tensor);

	for (uint8_t *block = tensor->data; block < end; block += format->block_bytes) {
		do
			for (uint32_t i = 0; i < format->block_bytes; i++)
				block[i] = trial_random() >> 24;
		while (!is_moderate(format, block));
	}
	return tensor;
}

float *blocks_decode(const struct format *format, const void *row, int64_t values)
{
	float *weights = trial_memory(values * sizeof(*weights));

	for (int64_t i = 0; i < values / format->block_weights; i++)
		format->decode((const uint8_t *)row + i * format->block_bytes,
			       weights + i * format->block_weights);
	return weights;
}

struct ggml_tensor *blocks_exact_activations(int64_t values, int64_t tokens, int64_t ne2,
					     int64_t ne3)
{
	struct ggml_tensor *tensor = trial_tensor(GGML_TYPE_F32, values, tokens, ne2, ne3);
	float *x = tensor->data;

	for (int64_t start = 0; start < ggml_nelements(tensor); start += 32) {
		int exponent = -7 - (int)(trial_random() % 3), peak = trial_random() % 32;

		for (int i = 0; i < 32 && start + i < ggml_nelements(tensor); i++)
			x[start + i] = ldexpf(i == peak ? 127 : (int)(trial_random() % 255) - 127,
					      exponent);
	}
	return tensor;
}

int blocks_run_tests(const struct format_test *tests, size_t count, char **argv)
{
	static struct CMUnitTest group[MAX_TESTS];
	static char names[MAX_TESTS][80];
	size_t total = 0;

	for (const struct format *const *format = formats; *format; format++) {
		for (size_t i = 0; i < count; i++) {
			if (total == MAX_TESTS)
				return EXIT_FAILURE;
			snprintf(names[total], sizeof(*names), "%s %s", (*format)->name,
				 tests[i].name);
			group[total] = (struct CMUnitTest){ .name = names[total],
							    .test_func = tests[i].run,
							    .initial_state = (void *)*format };
			total += !argv[1] || strstr(names[total], argv[1]);
		}
	}
	return _cmocka_run_group_tests(argv[0], group, total, NULL, NULL);
}
