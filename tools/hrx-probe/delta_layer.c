/* A gated delta-net layer of one sequence, with the references that only it needs. */
#include <math.h>

#include "tools/hrx-probe/answers.h"
#include "tools/hrx-probe/layers.h"

#define SIZE 128
#define HEADS 2 /* which share one key */
#define CHANNELS ((2 + HEADS) * SIZE)
#define STATE_VALUES (HEADS * SIZE * SIZE)
#define HISTORY 3
#define CACHE_ROWS 3

static float *element(const struct exam *exam, const struct tensor *tensor, uint64_t i0,
		      uint64_t i1)
{
	return (float *)((uint8_t *)exam_row(exam, tensor, i1, 0) + i0 * tensor->nb[0]);
}

static void concatenate(const struct exam *exam, const struct node *node)
{
	for (uint64_t channel = 0; channel < CHANNELS; channel++)
		for (uint64_t i = 0; i < node->out.ne[0]; i++)
			*element(exam, &node->out, i, channel) =
				i < HISTORY ? *element(exam, &node->src[0], i, channel)
					    : *element(exam, &node->src[1], i - HISTORY, channel);
}

static void copy(const struct exam *exam, const struct node *node)
{
	const struct tensor *from = &node->src[0];

	for (uint64_t i = 0; i < node->out.ne[0]; i++)
		*element(exam, &node->out, i, 0) =
			*element(exam, from, i % from->ne[0], i / from->ne[0]);
}

static void convolve(const struct exam *exam, const struct node *node)
{
	for (uint64_t token = 0; token < node->out.ne[1]; token++)
		for (uint64_t channel = 0; channel < CHANNELS; channel++)
			*element(exam, &node->out, channel, token) =
				exam_dot(&format_f32, exam_row(exam, &node->src[1], channel, 0),
					 element(exam, &node->src[0], token, channel), HISTORY + 1);
}

/* A row of the state decays, moves so that its answer to the key nears value, and is queried. */
static double learn_and_recall(float *row, const float *query, const float *key, double value,
			       double decay, double beta)
{
	double change = beta * (value - decay * exam_dot(&format_f32, (uint8_t *)row, key, SIZE));

	for (int i = 0; i < SIZE; i++)
		row[i] = decay * row[i] + change * key[i];
	return exam_dot(&format_f32, (uint8_t *)row, query, SIZE) / sqrt(SIZE);
}

/* The result has a row for each token, and then the new state. */
static void scan(const struct exam *exam, const struct node *node)
{
	const struct tensor *src = node->src;
	uint64_t tokens = src[0].ne[2];
	float *state = exam_row(exam, &node->out, tokens, 0);

	memcpy(state, exam_row(exam, &src[5], 0, 0), sizeof(float) * STATE_VALUES);
	for (uint64_t token = 0; token < tokens; token++) {
		for (uint64_t i = 0; i < HEADS * SIZE; i++) {
			const float *values = exam_row(exam, &src[2], i / SIZE, token);
			const float *log_decay = exam_row(exam, &src[3], i / SIZE, token);
			const float *beta = exam_row(exam, &src[4], i / SIZE, token);

			*element(exam, &node->out, i, token) = learn_and_recall(
				state + i * SIZE, exam_row(exam, &src[0], 0, token),
				exam_row(exam, &src[1], 0, token), values[i % SIZE],
				expf(*log_decay), *beta);
		}
	}
}

static void keep(struct exam *exam, struct tensor from, struct tensor cache)
{
	struct tensor row = reshaped(cache, cache.ne[0], 1, 1);

	exam_add(exam, "CPY", (struct node){ .out = row, .src = { from, row } }, copy);
}

/* The new inputs after those in the cache, which then keeps the last. */
static struct tensor extend_history(struct exam *exam, struct tensor ids, uint64_t tokens)
{
	struct tensor cache = exam_activations(exam, HISTORY * CHANNELS, CACHE_ROWS, 1);
	struct tensor history = reshaped(answer_get_rows(exam, cache, ids), HISTORY, CHANNELS, 1);
	struct tensor x =
		reshaped(exam_activations(exam, CHANNELS, tokens, 1), tokens, CHANNELS, 1);
	struct tensor all = exam_tensor(exam, &format_f32, HISTORY + tokens, CHANNELS, 1);

	x.nb[0] = sizeof(float) * CHANNELS;
	x.nb[1] = sizeof(float);
	all = exam_add(exam, "CONCAT", (struct node){ .out = all, .src = { history, x } },
		       concatenate);

	struct tensor last = all;

	last.address += tokens * sizeof(float);
	last.ne[0] = HISTORY;
	keep(exam, last, cache);
	return all;
}

static struct tensor mix(struct exam *exam, struct tensor all)
{
	struct node node = { .src = { all, exam_activations(exam, HISTORY + 1, CHANNELS, 1) } };

	node.out = exam_tensor(exam, &format_f32, CHANNELS, all.ne[0] - HISTORY, 1);
	return answer_function(exam, "SILU", exam_add(exam, "SSM_CONV", node, convolve));
}

static struct tensor heads_of(struct tensor mixed, uint64_t first, uint64_t count)
{
	struct tensor view = reshaped(mixed, SIZE, CHANNELS / SIZE, mixed.ne[1]);

	view.address += first * view.nb[1];
	view.ne[1] = count;
	return view;
}

static struct tensor log_decays(struct exam *exam, uint64_t tokens)
{
	struct tensor rates = exam_activations(exam, HEADS, 1, 1);
	struct tensor alphas = exam_activations(exam, HEADS, tokens, 1);

	for (uint64_t head = 0; head < rates.ne[0]; head++)
		*element(exam, &rates, head, 0) = -0.1f * (float)(head + 1);
	alphas = answer_add(exam, alphas, exam_activations(exam, HEADS, 1, 1));
	return reshaped(answer_mul(exam, answer_function(exam, "SOFTPLUS", alphas), rates), 1,
			HEADS, tokens);
}

void set_delta_layer(struct exam *exam, uint64_t tokens)
{
	struct tensor ids = answer_indices(exam, &format_i32, 1, 1, CACHE_ROWS);
	struct tensor cache = exam_activations(exam, STATE_VALUES, CACHE_ROWS, 1);
	struct tensor all = extend_history(exam, ids, tokens);
	struct node node = { .src[5] = answer_get_rows(exam, cache, ids) };
	struct tensor mixed = mix(exam, all);

	node.src[0] = answer_norm(exam, "L2_NORM", heads_of(mixed, 0, 1));
	node.src[1] = answer_norm(exam, "L2_NORM", heads_of(mixed, 1, 1));
	node.src[2] = heads_of(mixed, 2, HEADS);
	node.src[3] = log_decays(exam, tokens);
	node.src[4] = answer_function(exam, "SIGMOID", exam_activations(exam, 1, HEADS, tokens));
	node.out = exam_tensor(exam, &format_f32, HEADS * SIZE, tokens + SIZE, 1);

	struct tensor scanned = exam_add(exam, "GATED_DELTA_NET", node, scan);
	struct tensor state = reshaped(scanned, STATE_VALUES, 1, 1);

	state.address += tokens * scanned.nb[1];
	keep(exam, state, cache);

	struct tensor normal = layer_normalize(exam, reshaped(scanned, SIZE, HEADS, tokens));
	struct tensor gates = exam_activations(exam, SIZE, HEADS, tokens);

	answer_mul(exam, normal, answer_function(exam, "SILU", gates));
}
