#include "tests/ops/blocks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/samples.h"

#define MAX_TESTS 512

enum ggml_type blocks_type(const struct format *format)
{
	for (int type = 0; type < GGML_TYPE_COUNT; type++)
		if (ggml_type_name(type) && !strcmp(ggml_type_name(type), format->name))
			return type;
	skip();
	return GGML_TYPE_COUNT;
}

struct ggml_tensor *blocks_random(const struct format *format, int64_t values, int64_t rows,
				  int64_t ne2, int64_t ne3)
{
	struct ggml_tensor *tensor = trial_tensor(blocks_type(format), values, rows, ne2, ne3);

	sample_blocks(format, trial_random, tensor->data,
		      ggml_nbytes(tensor) / format->block_bytes);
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

	sample_activations(trial_random, tensor->data, ggml_nelements(tensor));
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
