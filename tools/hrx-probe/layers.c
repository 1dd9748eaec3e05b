#include "tools/hrx-probe/layers.h"

#include "tools/hrx-probe/answers.h"

#define WIDTH 256
#define HEAD_VALUES 64
#define KV_HEADS 2
#define CELLS 23 /* a prime, as answer_indices needs */

static struct tensor project(struct exam *exam, const struct format *format, uint64_t rows,
			     struct tensor x)
{
	return exam_product(exam, exam_weights(exam, format, x.ne[0], rows, 1), x);
}

static struct tensor normalize(struct exam *exam, struct tensor x)
{
	struct tensor gains = exam_activations(exam, x.ne[0], 1, 1);

	return answer_mul(exam, answer_rms_norm(exam, x), gains);
}

static struct tensor add_bias(struct exam *exam, struct tensor x)
{
	return answer_add(exam, x, exam_weights(exam, &format_f32, x.ne[0], 1, 1));
}

enum family {
	LLAMA,
	QWEN2, /* biases, and RoPE in halves */
	QWEN3, /* a norm for each head, and RoPE in halves */
};

static struct tensor make_heads(struct exam *exam, enum family family, const struct format *format,
				uint64_t heads, struct tensor x)
{
	struct tensor all = project(exam, format, heads * HEAD_VALUES, x);

	return reshaped(family == QWEN2 ? add_bias(exam, all) : all, HEAD_VALUES, heads, x.ne[1]);
}

static struct tensor rotate(struct exam *exam, enum family family, struct tensor heads,
			    struct tensor positions)
{
	return answer_rope(exam, family == QWEN3 ? normalize(exam, heads) : heads, positions,
			   family != LLAMA);
}

static void write_cache(struct exam *exam, struct tensor heads, struct tensor cells)
{
	struct tensor cache = exam_weights(exam, &format_f16, KV_HEADS * HEAD_VALUES, CELLS, 1);

	answer_set_rows(exam, cache, reshaped(heads, KV_HEADS * HEAD_VALUES, heads.ne[2], 1),
			cells);
}

/* From the norm to the cache. */
static void set_qkv(struct exam *exam, enum family family, uint64_t tokens)
{
	struct tensor positions = answer_indices(exam, &format_i32, tokens, 1, CELLS);
	struct tensor cells = answer_indices(exam, &format_i64, tokens, 1, CELLS);
	struct tensor x = normalize(exam, exam_activations(exam, WIDTH, tokens, 1));

	rotate(exam, family, make_heads(exam, family, &format_iq3_s, 2 * KV_HEADS, x), positions);

	struct tensor v = make_heads(exam, family, &format_q6_K, KV_HEADS, x);
	struct tensor k = make_heads(exam, family, &format_q4_K, KV_HEADS, x);

	write_cache(exam, rotate(exam, family, k, positions), cells);
	write_cache(exam, v, cells);
}

static void set_llama_qkv(struct exam *exam, uint64_t tokens)
{
	set_qkv(exam, LLAMA, tokens);
}

static void set_qwen2_qkv(struct exam *exam, uint64_t tokens)
{
	set_qkv(exam, QWEN2, tokens);
}

static void set_qwen3_qkv(struct exam *exam, uint64_t tokens)
{
	set_qkv(exam, QWEN3, tokens);
}

/* From attention to the next layer's first product.  Gate and up have different codebooks. */
static void set_feed_forward(struct exam *exam, uint64_t tokens)
{
	struct tensor q = exam_activations(exam, HEAD_VALUES, tokens, WIDTH / HEAD_VALUES);
	struct tensor k = exam_weights(exam, &format_f16, HEAD_VALUES, CELLS, KV_HEADS);
	struct tensor v = exam_weights(exam, &format_f16, HEAD_VALUES, CELLS, KV_HEADS);
	struct tensor attended = reshaped(answer_attention(exam, q, k, v), WIDTH, tokens, 1);
	struct tensor input = exam_activations(exam, WIDTH, tokens, 1);
	struct tensor residual =
		answer_add(exam, project(exam, &format_q4_0, WIDTH, attended), input);
	struct tensor x = normalize(exam, residual);
	struct tensor gate = project(exam, &format_iq2_xxs, WIDTH, x);
	struct tensor up = project(exam, &format_iq3_xxs, WIDTH, x);
	struct tensor down = project(exam, &format_q5_K, WIDTH, answer_swiglu(exam, gate, up));

	project(exam, &format_q8_0, HEAD_VALUES, normalize(exam, answer_add(exam, down, residual)));
}

const struct layer layers[] = {
	{ "llama qkv", set_llama_qkv },
	{ "qwen2 qkv", set_qwen2_qkv },
	{ "qwen3 qkv", set_qwen3_qkv },
	{ "feed-forward", set_feed_forward },
	{ NULL, NULL },
};
