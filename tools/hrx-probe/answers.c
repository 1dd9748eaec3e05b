#include "tools/hrx-probe/answers.h"

#include <math.h>

#include "dispatch/ops/ops.h"
#include "formats/samples.h"

#define NORM_EPSILON 1e-5f
#define ROPE_BASE 10000.0f
#define ROPE_IN_HALVES 2
#define SORT_DESCENDING 1
#define HINT_HADAMARD 1
#define HALF_MINUS_INFINITY 0xfc00

/* Parameter words, as ggml lays them out. */
enum {
	PRODUCT_HINT = 1,
	ROPE_DIMENSIONS = 1,
	ROPE_MODE,
	ROPE_FREQUENCY_BASE = 5,
	ROPE_FREQUENCY_SCALE,
	ROPE_MAGNITUDE = 8,
};

#define FOR_ROWS(tensor, i1, i2) \
	for (uint64_t i2 = 0; i2 < (tensor)->ne[2]; i2++) \
		for (uint64_t i1 = 0; i1 < (tensor)->ne[1]; i1++)

static int32_t float_word(float value)
{
	int32_t word;

	memcpy(&word, &value, sizeof(word));
	return word;
}

static uint64_t index_at(const struct exam *exam, const struct tensor *ids, uint64_t i0,
			 uint64_t i1)
{
	uint64_t index = 0;

	memcpy(&index, (uint8_t *)exam_row(exam, ids, i1, 0) + i0 * ids->nb[0], ids->nb[0]);
	return index;
}

struct tensor answer_indices(struct exam *exam, const struct format *format, uint64_t ne0,
			     uint64_t ne1, uint64_t limit)
{
	struct tensor ids = exam_tensor(exam, format, ne0, ne1, 1);

	for (uint64_t i = 0; i < tensor_elements(&ids); i++)
		memcpy((uint8_t *)exam_row(exam, &ids, 0, 0) + i * ids.nb[0],
		       &(uint64_t){ (limit - 1 + 2 * i) % limit }, ids.nb[0]);
	return ids;
}

struct tensor reshaped(struct tensor tensor, uint64_t ne0, uint64_t ne1, uint64_t ne2)
{
	struct tensor view = tensor_at(tensor.format, tensor.address, ne0, ne1, ne2);

	view.producer = tensor.producer;
	return view;
}

static struct tensor like(struct exam *exam, const struct tensor *shape)
{
	return exam_tensor(exam, &format_f32, shape->ne[0], shape->ne[1], shape->ne[2]);
}

static void decode_row(const struct exam *exam, const struct tensor *tensor, uint64_t i1,
		       uint64_t i2, float *values)
{
	const struct format *format = tensor->format;
	const uint8_t *block = exam_row(exam, tensor, i1, i2);

	for (uint64_t i = 0; i < tensor->ne[0]; i += format->block_weights) {
		format->decode(block, values + i);
		block += format->block_bytes;
	}
}

static void get_rows(const struct exam *exam, const struct node *node)
{
	FOR_ROWS (&node->out, row, matrix)
		decode_row(exam, &node->src[0], index_at(exam, &node->src[1], row, matrix), matrix,
			   exam_row(exam, &node->out, row, matrix));
}

struct tensor answer_get_rows(struct exam *exam, struct tensor table, struct tensor ids)
{
	struct tensor out = exam_tensor(exam, &format_f32, table.ne[0], ids.ne[0], ids.ne[1]);

	return exam_add(exam, "GET_ROWS", (struct node){ .out = out, .src = { table, ids } },
			get_rows);
}

static void multiply_by_experts(const struct exam *exam, const struct node *node)
{
	const struct tensor *weights = &node->src[0], *x = &node->src[1];

	FOR_ROWS (&node->out, slot, token) {
		uint64_t expert = index_at(exam, &node->src[2], slot, token);
		float *out = exam_row(exam, &node->out, slot, token);

		for (uint64_t row = 0; row < weights->ne[1]; row++)
			out[row] = exam_dot(weights->format, exam_row(exam, weights, row, expert),
					    exam_row(exam, x, slot % x->ne[1], token), x->ne[0]);
	}
}

struct tensor answer_experts(struct exam *exam, struct tensor weights, struct tensor x,
			     struct tensor ids)
{
	struct tensor out = exam_tensor(exam, &format_f32, weights.ne[1], ids.ne[0], ids.ne[1]);

	return exam_add(exam, "MUL_MAT_ID", (struct node){ .out = out, .src = { weights, x, ids } },
			multiply_by_experts);
}

/* For a value that does not overflow.  Rounding up to a power of two carries into the exponent. */
static uint16_t float_to_half(float value)
{
	int exponent = fabsf(value) < 0x1p-14f ? -14 : ilogbf(value);
	int steps = (int)rintf(ldexpf(fabsf(value), 10 - exponent));

	return (value < 0 ? 0x8000 : 0) | (((exponent + 14) << 10) + steps);
}

static void set_rows(const struct exam *exam, const struct node *node)
{
	for (uint64_t row = 0; row < node->src[0].ne[1]; row++) {
		const float *from = exam_row(exam, &node->src[0], row, 0);
		uint16_t *to = exam_row(exam, &node->out, index_at(exam, &node->src[1], row, 0), 0);

		for (uint64_t i = 0; i < node->out.ne[0]; i++)
			to[i] = float_to_half(from[i]);
	}
}

struct tensor answer_set_rows(struct exam *exam, struct tensor table, struct tensor rows,
			      struct tensor ids)
{
	return exam_add(exam, "SET_ROWS",
			(struct node){ .out = table, .src = { rows, ids, table } }, set_rows);
}

static double sigmoid(double x)
{
	return 1 / (1 + exp(-x));
}

static void combine(const struct exam *exam, const struct node *node)
{
	const struct tensor *second = &node->src[1];

	FOR_ROWS (&node->out, i1, i2) {
		const float *a = exam_row(exam, &node->src[0], i1, i2);
		const float *b = exam_row(exam, second, i1 % second->ne[1], i2 % second->ne[2]);
		float *out = exam_row(exam, &node->out, i1, i2);

		for (uint64_t i = 0; i < node->out.ne[0]; i++) {
			double x = a[i], y = b[i % second->ne[0]];

			out[i] = node_is(node, OP_ADD)   ? x + y
				 : node_is(node, OP_MUL) ? x * y
							 : x * sigmoid(x) * y;
		}
	}
}

static struct tensor add_binary(struct exam *exam, const char *op, struct tensor a, struct tensor b)
{
	return exam_add(exam, op, (struct node){ .out = like(exam, &a), .src = { a, b } }, combine);
}

struct tensor answer_add(struct exam *exam, struct tensor a, struct tensor b)
{
	return add_binary(exam, "ADD", a, b);
}

struct tensor answer_mul(struct exam *exam, struct tensor a, struct tensor b)
{
	return add_binary(exam, "MUL", a, b);
}

struct tensor answer_swiglu(struct exam *exam, struct tensor gate, struct tensor up)
{
	return add_binary(exam, "SWIGLU", gate, up);
}

static struct tensor add_unary(struct exam *exam, const char *op, struct tensor x, float parameter,
			       exam_reference *reference)
{
	const struct node node = { .out = like(exam, &x),
				   .src = { x },
				   .params = { float_word(parameter) } };

	return exam_add(exam, op, node, reference);
}

static void apply(const struct exam *exam, const struct node *node)
{
	const float *x = exam_row(exam, &node->src[0], 0, 0);
	float *out = exam_row(exam, &node->out, 0, 0);

	for (uint64_t i = 0; i < tensor_elements(&node->out); i++)
		out[i] = node_is(node, OP_SOFTPLUS)
				 ? log1p(exp((double)x[i]))
				 : sigmoid(x[i]) * (node_is(node, OP_SILU) ? x[i] : 1);
}

struct tensor answer_function(struct exam *exam, const char *op, struct tensor x)
{
	return add_unary(exam, op, x, 0, apply);
}

static void norm(const struct exam *exam, const struct node *node)
{
	uint64_t values = node->out.ne[0];

	FOR_ROWS (&node->out, i1, i2) {
		const float *x = exam_row(exam, &node->src[0], i1, i2);
		float *out = exam_row(exam, &node->out, i1, i2);
		double squares = exam_dot(&format_f32, (const uint8_t *)x, x, values);
		double size = node_is(node, OP_L2_NORM)
				      ? fmax(sqrt(squares), NORM_EPSILON)
				      : sqrt(squares / (double)values + NORM_EPSILON);

		for (uint64_t i = 0; i < values; i++)
			out[i] = x[i] / size;
	}
}

struct tensor answer_norm(struct exam *exam, const char *op, struct tensor x)
{
	return add_unary(exam, op, x, NORM_EPSILON, norm);
}

static void soft_max(const struct exam *exam, const struct node *node)
{
	FOR_ROWS (&node->out, i1, i2) {
		const float *x = exam_row(exam, &node->src[0], i1, i2);
		float *out = exam_row(exam, &node->out, i1, i2);
		double total = 0;

		for (uint64_t i = 0; i < node->out.ne[0]; i++)
			total += exp((double)x[i]);
		for (uint64_t i = 0; i < node->out.ne[0]; i++)
			out[i] = exp((double)x[i]) / total;
	}
}

struct tensor answer_soft_max(struct exam *exam, struct tensor x)
{
	return add_unary(exam, "SOFT_MAX", x, 1, soft_max);
}

static void rank(const struct exam *exam, const struct node *node)
{
	FOR_ROWS (&node->out, i1, i2) {
		const float *x = exam_row(exam, &node->src[0], i1, i2);
		int32_t *out = exam_row(exam, &node->out, i1, i2);

		for (uint64_t i = 0; i < node->out.ne[0]; i++) {
			uint64_t larger = 0;

			for (uint64_t other = 0; other < node->out.ne[0]; other++)
				larger += x[other] > x[i];
			out[larger] = (int32_t)i;
		}
	}
}

struct tensor answer_ranking(struct exam *exam, struct tensor x)
{
	const struct node node = { .out = exam_tensor(exam, &format_i32, x.ne[0], x.ne[1], x.ne[2]),
				   .src = { x },
				   .params = { SORT_DESCENDING } };

	return exam_add(exam, "ARGSORT", node, rank);
}

static void rope(const struct exam *exam, const struct node *node)
{
	uint64_t pairs = node->out.ne[0] / 2;
	bool halves = node->params[ROPE_MODE] == ROPE_IN_HALVES;

	FOR_ROWS (&node->out, head, token) {
		const float *x = exam_row(exam, &node->src[0], head, token);
		float *out = exam_row(exam, &node->out, head, token);
		double position = (double)index_at(exam, &node->src[1], token, 0);

		for (uint64_t pair = 0; pair < pairs; pair++) {
			double angle = position * pow(ROPE_BASE, -(double)pair / (double)pairs);
			uint64_t a = halves ? pair : 2 * pair, b = a + (halves ? pairs : 1);

			out[a] = x[a] * cos(angle) - x[b] * sin(angle);
			out[b] = x[a] * sin(angle) + x[b] * cos(angle);
		}
	}
}

struct tensor answer_rope(struct exam *exam, struct tensor x, struct tensor positions, bool halves)
{
	const struct node node = {
		.out = like(exam, &x),
		.src = { x, positions },
		.params = { [ROPE_DIMENSIONS] = (int32_t)x.ne[0],
			    [ROPE_MODE] = halves ? ROPE_IN_HALVES : 0,
			    [ROPE_FREQUENCY_BASE] = float_word(ROPE_BASE),
			    [ROPE_FREQUENCY_SCALE] = float_word(1),
			    [ROPE_MAGNITUDE] = float_word(1) },
	};

	return exam_add(exam, "ROPE", node, rope);
}

struct tensor answer_hadamard(struct exam *exam, struct tensor x, uint64_t values)
{
	struct tensor matrix = exam_tensor(exam, &format_f32, values, values, 1);

	sample_hadamard(exam_row(exam, &matrix, 0, 0), matrix.ne[0]);

	struct tensor out =
		exam_product(exam, matrix, reshaped(x, values, tensor_elements(&x) / values, 1));

	if (out.producer)
		exam->nodes[out.producer - 1].params[PRODUCT_HINT] = HINT_HADAMARD;
	return reshaped(out, x.ne[0], x.ne[1], x.ne[2]);
}

/* The tokens are the last of the cells. */
static uint64_t visible_cells(const struct tensor *q, const struct tensor *k, uint64_t token)
{
	return k->ne[1] - q->ne[1] + token + 1;
}

static void attend(const struct exam *exam, const struct node *node)
{
	const struct tensor *q = &node->src[0], *k = &node->src[1], *v = &node->src[2];

	FOR_ROWS (q, token, head) {
		uint64_t shared = head / (q->ne[2] / k->ne[2]);
		float values[LONGEST_ROW], *out = exam_row(exam, &node->out, head, token);
		double sums[LONGEST_ROW] = { 0 }, total = 0;

		for (uint64_t cell = 0; cell < visible_cells(q, k, token); cell++) {
			double weight = exp(node_float(node, 0) *
					    exam_dot(k->format, exam_row(exam, k, cell, shared),
						     exam_row(exam, q, token, head), q->ne[0]));

			decode_row(exam, v, cell, shared, values);
			for (uint64_t i = 0; i < v->ne[0]; i++)
				sums[i] += weight * values[i];
			total += weight;
		}
		for (uint64_t i = 0; i < v->ne[0]; i++)
			out[i] = sums[i] / total;
	}
}

struct tensor answer_attention(struct exam *exam, struct tensor q, struct tensor k, struct tensor v)
{
	struct tensor mask = exam_tensor(exam, &format_f16, k.ne[1], q.ne[1], 1);
	const struct node node = {
		.out = exam_tensor(exam, &format_f32, v.ne[0], q.ne[2], q.ne[1]),
		.src = { q, k, v, mask },
		.params = { float_word(1 / sqrtf((float)q.ne[0])) },
	};

	for (uint64_t token = 0; token < mask.ne[1]; token++) {
		uint16_t *row = exam_row(exam, &mask, token, 0);

		for (uint64_t cell = 0; cell < mask.ne[0]; cell++)
			row[cell] = cell < visible_cells(&q, &k, token) ? 0 : HALF_MINUS_INFINITY;
	}
	return exam_add(exam, "FLASH_ATTN_EXT", node, attend);
}
