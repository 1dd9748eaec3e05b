/* Every format in the table, through every path. */
#include <math.h>
#include <string.h>

#include "tests/ops/blocks.h"

#define ROUNDING_OF_F32 1e-11 /* normalized mean squared errors */
#define ROUNDING_OF_F16 2e-7
#define QUANTIZING_TO_INT8 5e-4

static void decodes_as_ggml_does(void **state)
{
	const struct format *format = *state;
	const struct ggml_type_traits *traits = ggml_get_type_traits(blocks_type(format));
	const uint8_t extremes[] = { 0x00, 0xff, 0x7f, 0x80, 0x7b, 0xfb, 0x01, 0x55, 0xaa };

	trial_begin("decode %s", format->name);
	assert_int_equal(format->block_weights, traits->blck_size);
	assert_int_equal(format->block_bytes, traits->type_size);
	for (size_t round = 0; round < 4000; round++) {
		_Alignas(8) uint8_t block[256];
		float ours[256], theirs[256];

		for (uint32_t i = 0; i < format->block_bytes; i++)
			block[i] = round < COUNT(extremes) ? extremes[round]
				   : round % 4 ? trial_random() >> 24
					       : extremes[trial_random() % COUNT(extremes)];
		format->decode(block, ours);
		if (traits->to_float)
			traits->to_float(block, theirs, traits->blck_size);
		else
			memcpy(theirs, block, sizeof(float));
		for (uint32_t i = 0; i < format->block_weights; i++)
			if (!isnan(ours[i]) || !isnan(theirs[i]))
				assert_memory_equal(&ours[i], &theirs[i], sizeof(float));
	}
}

static const double *float64_product(const struct format *format, const struct ggml_tensor *out)
{
	const struct ggml_tensor *weights = out->src[0], *x = out->src[1];
	double *product = trial_memory(ggml_nelements(out) * sizeof(*product));

	for (int64_t batch = 0; batch < out->ne[2] * out->ne[3]; batch++) {
		int64_t i2 = batch % out->ne[2], i3 = batch / out->ne[2];
		const char *matrix = (char *)weights->data +
				     i2 / (out->ne[2] / weights->ne[2]) * weights->nb[2] +
				     i3 / (out->ne[3] / weights->ne[3]) * weights->nb[3];

		for (int64_t row = 0; row < out->ne[0]; row++) {
			const float *w =
				blocks_decode(format, matrix + row * weights->nb[1], x->ne[0]);

			for (int64_t token = 0; token < out->ne[1]; token++) {
				const float *values = (float *)((char *)x->data + token * x->nb[1] +
								i2 * x->nb[2] + i3 * x->nb[3]);
				double sum = 0;

				for (int64_t i = 0; i < x->ne[0]; i++)
					sum += (double)w[i] * values[i];
				product[(batch * out->ne[1] + token) * out->ne[0] + row] = sum;
			}
		}
	}
	return product;
}

static void expect_product(const struct format *format, struct ggml_tensor *out)
{
	bool exact = out->ne[1] <= 8 || format == &format_f32;

	trial_expect(out, float64_product(format, out), exact ? ROUNDING_OF_F32 : ROUNDING_OF_F16);
}

struct shape {
	int64_t values, rows, tokens;
};

static int64_t whole_blocks(const struct format *format, int64_t values)
{
	return (values + format->block_weights - 1) / format->block_weights * format->block_weights;
}

static void check_shapes(const struct format *format, const struct shape *shapes, size_t count)
{
	for (const struct shape *shape = shapes; shape < shapes + count; shape++) {
		int64_t values = whole_blocks(format, shape->values);
		struct ggml_context *context = trial_begin("%s %ld x %ld, %ld tokens", format->name,
							   shape->rows, values, shape->tokens);
		struct ggml_tensor *weights = blocks_random(format, values, shape->rows, 1, 1);
		struct ggml_tensor *x = blocks_exact_activations(values, shape->tokens, 1, 1);

		expect_product(format, ggml_mul_mat(context, weights, x));
	}
}

static void multiplies_few_tokens(void **state)
{
	static const struct shape shapes[] = {
		{ 1, 1, 1 },     { 92, 3, 1 },    { 576, 33, 1 }, { 1024, 4, 1 },
		{ 3872, 45, 1 }, { 1472, 17, 2 }, { 1500, 6, 3 }, { 2880, 9, 4 },
		{ 32, 5, 5 },    { 1056, 7, 6 },  { 2048, 2, 7 }, { 2304, 37, 8 },
	};

	check_shapes(*state, shapes, COUNT(shapes));
}

static void multiplies_many_tokens(void **state)
{
	static const struct shape shapes[] = {
		{ 32, 1, 9 },    { 92, 3, 11 },   { 2880, 33, 16 }, { 576, 65, 17 },
		{ 1472, 7, 32 }, { 544, 40, 61 }, { 352, 35, 128 }, { 96, 5, 250 },
	};

	check_shapes(*state, shapes, COUNT(shapes));
}

static void multiplies_views_and_batches(void **state)
{
	const struct format *format = *state;
	int64_t values = whole_blocks(format, 64);

	for (int tokens = 3; tokens < 20; tokens += 15) {
		struct ggml_context *context = trial_begin("%s views, %d", format->name, tokens);
		struct ggml_tensor *wide = blocks_random(format, 2 * values, 2, 5, 2);
		struct ggml_tensor *x = blocks_exact_activations(values, 6, tokens, 4);
		struct ggml_tensor *weights =
			ggml_view_4d(context, wide, values, 5, 2, 2, wide->nb[2], wide->nb[1],
				     wide->nb[3], wide->nb[1] / 2);

		expect_product(format, ggml_mul_mat(context, weights,
						    ggml_permute(context, x, 0, 2, 1, 3)));
	}
}

static void multiplies_activations_beyond_f16(void **state)
{
	const struct format *format = *state;

	for (int tokens = 2; tokens < 20; tokens += 10) {
		for (int exponent = -70; exponent <= 90; exponent += 40) {
			struct ggml_context *context = trial_begin("%s, %d tokens of 2^%d",
								   format->name, tokens, exponent);
			struct ggml_tensor *weights = blocks_random(format, 256, 5, 1, 1);
			struct ggml_tensor *x = blocks_exact_activations(256, tokens, 1, 1);

			for (int64_t i = 0; i < ggml_nelements(x); i++)
				((float *)x->data)[i] *= i < 256 ? 0 : ldexpf(1, exponent);
			expect_product(format, ggml_mul_mat(context, weights, x));
		}
	}
}

static void multiplies_as_the_cpu_does(void **state)
{
	const struct format *format = *state;
	const int tokens[] = { 1, 2, 4, 8, 16, 32, 64, 128 }; /* one for each kernel */

	for (size_t i = 0; i < COUNT(tokens); i++) {
		struct ggml_context *context =
			trial_begin("%s, %d tokens", format->name, tokens[i]);
		struct ggml_tensor *weights = blocks_random(format, 512, 16, 1, 1);
		struct ggml_tensor *x = trial_input(GGML_TYPE_F32, 512, tokens[i], 1, 1);

		trial_compare(ggml_mul_mat(context, weights, x), QUANTIZING_TO_INT8);
	}
}

static void looks_up_rows(void **state)
{
	const struct format *format = *state;
	const struct shape shapes[] = { { 1, 1, 1 }, { 576, 9, 4 }, { 8200, 7, 7 } };

	for (const struct shape *shape = shapes; shape < shapes + COUNT(shapes); shape++) {
		int64_t values = whole_blocks(format, shape->values);
		struct ggml_context *context = trial_begin("%s rows of %ld", format->name, values);
		struct ggml_tensor *table = blocks_random(format, values, shape->rows, 2, 2);
		struct ggml_tensor *ids =
			trial_indices(GGML_TYPE_I32, shape->rows, shape->tokens, 2, 2);

		trial_compare(ggml_get_rows(context, table, ids), 1e-13);
	}
}

int main(int argc, char **argv)
{
#define TEST(name) \
	{ \
		#name, name \
	}
	static const struct format_test tests[] = {
		TEST(decodes_as_ggml_does),
		TEST(multiplies_few_tokens),
		TEST(multiplies_many_tokens),
		TEST(multiplies_views_and_batches),
		TEST(multiplies_activations_beyond_f16),
		TEST(multiplies_as_the_cpu_does),
		TEST(looks_up_rows),
	};

	(void)argc;
	return blocks_run_tests(tests, COUNT(tests), argv);
}
