/* FLASH_ATTN_EXT against the same formula in float64, and against ggml's CPU. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tests/ops/trial.h"

/* Q and the weights are rounded to the cache's float type: 11 bits, or 8 for BF16. */
#define F16_TOLERANCE 1e-6
#define BF16_TOLERANCE 5e-5
#define CPU_TOLERANCE 5e-4 /* ggml's own */

enum mask {
	CAUSAL,
	NO_MASK,
	RANDOM,
	RANDOM_BY_HEAD,
	WINDOW
};

/* What is left out is the plain case: one stream, F16, V as wide as K. */
struct shape {
	int k_values, v_values, cache_heads, sharing, tokens, cells, streams;
	const char *k_type, *v_type;
	enum mask mask;
	bool sinks, v_is_in_k;
	float max_bias, cap;
};

struct attention {
	struct shape shape;
	struct ggml_tensor *q, *k, *v, *mask, *sinks, *out;
};

static enum ggml_type type_named(const char *name)
{
	enum ggml_type type = 0;

	while (strcmp(ggml_type_name(type), name) != 0)
		type++;
	return type;
}

static void *row_of(const struct ggml_tensor *tensor, int64_t i1, int64_t i2, int64_t i3)
{
	return (char *)tensor->data + i1 * tensor->nb[1] + i2 % tensor->ne[2] * tensor->nb[2] +
	       i3 * tensor->nb[3];
}

static void set_mask(const struct attention *a, int cell, int token, float value)
{
	((ggml_fp16_t *)row_of(a->mask, token, 0, 0))[cell] = ggml_fp32_to_fp16(value);
}

static struct ggml_tensor *make_mask(const struct shape *s)
{
	struct ggml_tensor *mask = trial_tensor(
		GGML_TYPE_F16, s->cells, s->tokens,
		s->mask == RANDOM_BY_HEAD ? s->cache_heads * s->sharing : 1, s->streams);

	for (int64_t i = 0; i < ggml_nelements(mask); i++) {
		int64_t age = s->cells - s->tokens + i / s->cells % s->tokens - i % s->cells;
		float value = age < 0 || (s->mask == WINDOW && age > 40) ? -INFINITY : 0;

		if (s->mask == RANDOM || s->mask == RANDOM_BY_HEAD)
			value = trial_random() % 3 ? trial_uniform(-2, 2) : -INFINITY;
		((ggml_fp16_t *)mask->data)[i] = ggml_fp32_to_fp16(value);
	}
	return mask;
}

/* As in llama.cpp, the heads of a token or of a cell lie together. */
static struct ggml_tensor *make_heads(struct ggml_context *context, enum ggml_type type, int values,
				      int rows, int heads, int streams)
{
	return ggml_permute(context, trial_input(type, values, heads, rows, streams), 0, 2, 1, 3);
}

static struct attention begin(struct shape s)
{
	s.v_values = s.v_values ? s.v_values : s.k_values;
	s.streams = s.streams ? s.streams : 1;
	s.k_type = s.k_type ? s.k_type : "f16";
	s.v_type = s.v_type ? s.v_type : s.k_type;

	struct ggml_context *context =
		trial_begin("%d/%d %s/%s, %dx%d heads, %d tokens, %d cells, %d streams, mask %d",
			    s.k_values, s.v_values, s.k_type, s.v_type, s.cache_heads, s.sharing,
			    s.tokens, s.cells, s.streams, s.mask);
	int heads = s.cache_heads * s.sharing;
	struct attention a = { .shape = s };

	a.q = make_heads(context, GGML_TYPE_F32, s.k_values, s.tokens, heads, s.streams);
	a.k = make_heads(context, type_named(s.k_type), s.k_values, s.cells, s.cache_heads,
			 s.streams);
	a.v = s.v_is_in_k ? ggml_view_4d(context, a.k, s.v_values, s.cells, s.cache_heads,
					 s.streams, a.k->nb[1], a.k->nb[2], a.k->nb[3], 0)
			  : make_heads(context, type_named(s.v_type), s.v_values, s.cells,
				       s.cache_heads, s.streams);
	a.mask = s.mask == NO_MASK ? NULL : make_mask(&s);
	a.sinks = s.sinks ? trial_input(GGML_TYPE_F32, heads, 1, 1, 1) : NULL;
	for (int i = 0; s.sinks && i < heads; i++)
		((float *)a.sinks->data)[i] *= 10;
	/* Scores spread over a few units, so that a wrong one shows. */
	a.out = ggml_flash_attn_ext(context, a.q, a.k, a.v, a.mask, 4 / sqrtf((float)s.k_values),
				    s.max_bias, s.cap);
	ggml_flash_attn_ext_add_sinks(a.out, a.sinks);
	ggml_flash_attn_ext_set_prec(a.out, GGML_PREC_F32);
	return a;
}

/* The cells of one head as floats. */
static float *decode_cells(const struct ggml_tensor *cache, int head, int stream)
{
	float *values = trial_memory(cache->ne[0] * cache->ne[1] * sizeof(*values));

	for (int cell = 0; cell < cache->ne[1]; cell++)
		ggml_get_type_traits(cache->type)
			->to_float(row_of(cache, cell, head, stream), values + cell * cache->ne[0],
				   cache->ne[0]);
	return values;
}

static double slope_of(const struct shape *s, int head)
{
	int whole = 1 << ilogb(s->cache_heads * s->sharing);

	return exp2(-s->max_bias / (double)whole * (head < whole ? head + 1 : head - whole + 0.5));
}

static void attend(const struct attention *a, const float *k, const float *v, int token, int head,
		   int stream, double *out)
{
	const struct shape *s = &a->shape;
	const float *q = row_of(a->q, token, head, stream);
	const ggml_fp16_t *mask = a->mask ? row_of(a->mask, token, head, stream) : NULL;
	double base = s->sinks ? ((float *)a->sinks->data)[head] : -1e300, sum = s->sinks;
	double slope = slope_of(s, head);

	memset(out, 0, s->v_values * sizeof(*out));
	for (int64_t cell = 0; cell < s->cells; cell++) {
		double bias = mask ? slope * ggml_fp16_to_fp32(mask[cell]) : 0, score = 0;

		if (bias == -INFINITY)
			continue;
		for (int i = 0; i < s->k_values; i++)
			score += (double)q[i] * k[cell * s->k_values + i];
		score *= 4 / sqrt(s->k_values);
		score = (s->cap != 0 ? s->cap * tanh(score / s->cap) : score) + bias;

		double raised = fmax(base, score), old = exp(base - raised);
		double weight = exp(score - raised);

		for (int i = 0; i < s->v_values; i++)
			out[i] = out[i] * old + weight * v[cell * s->v_values + i];
		sum = sum * old + weight;
		base = raised;
	}
	for (int i = 0; sum != 0 && i < s->v_values; i++)
		out[i] /= sum;
}

static double *reference(const struct attention *a)
{
	const struct shape *s = &a->shape;
	double *out = trial_memory(ggml_nelements(a->out) * sizeof(*out));
	int heads = s->cache_heads * s->sharing;

	for (int stream = 0; stream < s->streams; stream++) {
		for (int head = 0; head < heads; head++) {
			const float *k = decode_cells(a->k, head / s->sharing, stream);
			const float *v = decode_cells(a->v, head / s->sharing, stream);

			for (int token = 0; token < s->tokens; token++) {
				int64_t row = (stream * s->tokens + token) * heads + head;

				attend(a, k, v, token, head, stream, out + row * s->v_values);
			}
		}
	}
	return out;
}

static void expect_reference(const struct attention *a)
{
	bool bf16 = a->k->type == GGML_TYPE_BF16 || a->v->type == GGML_TYPE_BF16;

	trial_expect(a->out, reference(a), bf16 ? BF16_TOLERANCE : F16_TOLERANCE);
}

static void check(struct shape shape)
{
	struct attention a = begin(shape);

	expect_reference(&a);
}

#define SHAPE(values, heads, ratio, token_count, cell_count, ...) \
	((struct shape){ .k_values = (values), \
			 .cache_heads = (heads), \
			 .sharing = (ratio), \
			 .tokens = (token_count), \
			 .cells = (cell_count), \
			 __VA_ARGS__ })

static void serves_each_head_size(void **state)
{
	static const int sizes[][2] = {
#define HEAD(k, v, slices, waves) { k, v },
#include "asm/attention/heads.def"
	};

	(void)state;
	for (size_t i = 0; i < COUNT(sizes); i++) {
		int k = sizes[i][0], v = sizes[i][1];

		check(SHAPE(k, 2, 3, 1, 256, .v_values = v));
		check(SHAPE(k, 1, 5, 29, 77, .v_values = v, .mask = RANDOM, .sinks = true));
		check(SHAPE(k, 64, 1, 2, 70, .v_values = v, .k_type = "q8_0", .v_type = "bf16"));
		check(SHAPE(k, 1, 2, 3, 40, .v_values = v, .k_type = "bf16", .v_type = "q4_0"));
	}
	check(SHAPE(576, 1, 20, 2, 113, .v_values = 512, .v_is_in_k = true));
}

static void serves_each_pair_of_cache_types(void **state)
{
	static const char *const types[] = { "f16",  "bf16", "q8_0", "q4_0",
					     "q4_1", "q5_0", "q5_1", "iq4_nl" };

	(void)state;
	for (size_t k = 0; k < COUNT(types); k++) {
		for (size_t v = 0; v < COUNT(types); v++)
			check(SHAPE(64, 2, 2, 3, 50, .k_type = types[k], .v_type = types[v]));
		check(SHAPE(576, 1, 4, 1, 50, .v_values = 512, .k_type = types[k]));
	}
}

static void serves_any_ratio_and_token_count(void **state)
{
	static const int ratios[] = { 1, 2, 7, 16, 71 }, tokens[] = { 1, 3, 8, 17 };

	(void)state;
	for (size_t r = 0; r < COUNT(ratios); r++)
		for (size_t t = 0; t < COUNT(tokens); t++)
			check(SHAPE(64, 2, ratios[r], tokens[t], 96, ));
	check(SHAPE(128, 2, 1, 300, 320, ));
	check(SHAPE(64, 32, 1, 130, 160, .mask = WINDOW));
}

static void serves_any_cell_count(void **state)
{
	static const int cells[] = { 1, 7, 9, 17, 31, 32, 33, 255, 5000 };

	(void)state;
	for (size_t i = 0; i < COUNT(cells); i++) {
		check(SHAPE(64, 1, 2, 2, cells[i], .mask = RANDOM));
		check(SHAPE(128, 1, 2, 2, cells[i], .mask = NO_MASK));
	}
	/* Several chunks in each group: with cells to see in all, and in the last alone. */
	check(SHAPE(64, 40, 1, 1, 3300, ));
	check(SHAPE(64, 70, 1, 1, 2100, .mask = WINDOW));
}

static void applies_sinks_caps_slopes_and_streams(void **state)
{
	(void)state;
	for (int options = 0; options < 16; options++) {
		struct shape shape =
			SHAPE(64, 2, 3, 5, 100, .sinks = options & 1, .cap = options & 2 ? 1.5f : 0,
			      .max_bias = options & 4 ? 8 : 0, .streams = options & 8 ? 3 : 1,
			      .mask = options % 3 ? RANDOM : RANDOM_BY_HEAD);

		check(shape);

		struct attention a = begin(shape);

		trial_compare(a.out, CPU_TOLERANCE);
	}
	check(SHAPE(256, 2, 2, 1, 256, .streams = 2, .cap = 2, .sinks = true));
}

static void gives_zero_to_a_row_that_sees_nothing(void **state)
{
	(void)state;
	check(SHAPE(64, 1, 2, 40, 33, ));
	check(SHAPE(64, 1, 2, 100, 20, .sinks = true));
}

static void fill_cell(const struct ggml_tensor *cache, int cell, float value)
{
	/* A quantized cell gets the value as its scales, and other bytes besides. */
	uint16_t bits = cache->type == GGML_TYPE_BF16 ? ggml_fp32_to_bf16(value).bits
						      : ggml_fp32_to_fp16(value);

	for (int head = 0; head < cache->ne[2]; head++)
		for (size_t i = 0; i < ggml_row_size(cache->type, cache->ne[0]) / 2; i++)
			((uint16_t *)row_of(cache, cell, head, 0))[i] = bits;
}

static void stale_cells_change_no_bit(void **state)
{
	static const char *const types[] = { "f16", "bf16", "q8_0", "q4_0" };
	static const float stale[] = { 0, 1, -1, INFINITY, NAN };
	static double first[128 * 4 * 3];

	(void)state;
	for (size_t t = 0; t < COUNT(types); t++) {
		for (size_t i = 0; i < COUNT(stale); i++) {
			struct attention a = begin(SHAPE(128, 2, 2, 3, 256, .k_type = types[t]));

			for (int cell = 0; cell < 256; cell++) {
				if (cell % 3 == 0 && cell < 3 * 17)
					continue;
				fill_cell(a.k, cell, stale[i]);
				fill_cell(a.v, cell, stale[i]);
				for (int token = 0; token < 3; token++)
					set_mask(&a, cell, token, -INFINITY);
			}
			if (i == 0) {
				expect_reference(&a);
				memcpy(first, trial_result(a.out), sizeof(first));
			}
			trial_expect(a.out, first, 0);
		}
	}
}

/* Only the last token sees the last cell, as when two sequences share a batch. */
static void a_bad_cell_reaches_only_the_rows_that_see_it(void **state)
{
	static const char *const types[] = { "f16", "bf16", "q8_0" };

	(void)state;
	for (size_t i = 0; i < 4 * COUNT(types); i++) {
		struct attention a = begin(SHAPE(256, 1, 2, 5, 60, .k_type = types[i / 4]));
		double *expected = reference(&a);

		fill_cell(i & 1 ? a.k : a.v, 59, i & 2 ? INFINITY : NAN);
		for (int j = 4 * 2 * 256; j < 5 * 2 * 256; j++)
			expected[j] = NAN;
		trial_expect(a.out, expected, i / 4 == 1 ? BF16_TOLERANCE : F16_TOLERANCE);
	}
}

static void scale_floats(struct ggml_tensor *tensor, float factor)
{
	for (int64_t i = 0; i < ggml_nelements(tensor); i++) {
		if (tensor->type == GGML_TYPE_F32)
			((float *)tensor->data)[i] *= factor;
		else
			((ggml_fp16_t *)tensor->data)[i] = ggml_fp32_to_fp16(
				factor * ggml_fp16_to_fp32(((ggml_fp16_t *)tensor->data)[i]));
	}
}

static void takes_queries_beyond_f16(void **state)
{
	(void)state;
	for (int values = 128; values <= 256; values *= 2) {
		struct attention a = begin(SHAPE(values, 1, 2, 9, 90, ));

		scale_floats(a.q, 0x1p17f);
		scale_floats(a.k, 0x1p-17f);
		expect_reference(&a);

		/* Each row picks one cell. */
		a = begin(SHAPE(values, 1, 2, 3, 90, ));
		scale_floats(a.q, 1e9f);
		expect_reference(&a);
	}
}

/* Scores that climb, or fall, by far more than f16 weights can span. */
static void follows_a_moving_maximum(void **state)
{
	(void)state;
	for (int direction = -1; direction <= 1; direction += 2) {
		struct attention a = begin(SHAPE(64, 40, 1, 3, 400, ));

		for (int cell = 0; cell < 400; cell++)
			for (int token = 0; token < 3; token++)
				set_mask(&a, cell, token, (float)(direction * token * cell) / 8);
		expect_reference(&a);
	}
}

static void declines_what_it_has_no_kernel_for(void **state)
{
	(void)state;
	trial_expect_refusal(begin(SHAPE(80, 1, 1, 1, 32, )).out);
	trial_expect_refusal(begin(SHAPE(64, 1, 1, 1, 32, .k_type = "f32")).out);
	trial_expect_refusal(begin(SHAPE(256, 1, 1, 1, 32, .v_type = "q4_K")).out);
}

int main(int argc, char **argv)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(serves_each_head_size),
		cmocka_unit_test(serves_each_pair_of_cache_types),
		cmocka_unit_test(serves_any_ratio_and_token_count),
		cmocka_unit_test(serves_any_cell_count),
		cmocka_unit_test(applies_sinks_caps_slopes_and_streams),
		cmocka_unit_test(gives_zero_to_a_row_that_sees_nothing),
		cmocka_unit_test(stale_cells_change_no_bit),
		cmocka_unit_test(a_bad_cell_reaches_only_the_rows_that_see_it),
		cmocka_unit_test(takes_queries_beyond_f16),
		cmocka_unit_test(follows_a_moving_maximum),
		cmocka_unit_test(declines_what_it_has_no_kernel_for),
	};

	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
