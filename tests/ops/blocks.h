/* Weights and activations for the tests that walk the table of formats. */
#ifndef TESTS_OPS_BLOCKS_H
#define TESTS_OPS_BLOCKS_H

#include "formats/formats.h"
#include "tests/ops/trial.h"

/* ggml's number for the format; the test is skipped if this ggml lacks it. */
enum ggml_type blocks_type(const struct format *format);

/* By sample_blocks. */
struct ggml_tensor *blocks_random(const struct format *format, int64_t values, int64_t rows,
				  int64_t ne2, int64_t ne3);

/* A row's weights by the reference decoder, in trial_memory. */
float *blocks_decode(const struct format *format, const void *row, int64_t values);

/* By sample_activations. */
struct ggml_tensor *blocks_exact_activations(int64_t values, int64_t tokens, int64_t ne2,
					     int64_t ne3);

struct format_test {
	const char *name;
	CMUnitTestFunction run; /* *state is the format */
};

/* Runs each test on each format, as one cmocka group; argv[1], if given, filters by name. */
int blocks_run_tests(const struct format_test *tests, size_t count, char **argv);

#endif
