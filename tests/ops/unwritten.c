/* A result that a fusion has left unwritten cannot be read by mistake. */
#include <errno.h>

#include "dispatch/fusions/fusions.h"
#include "dispatch/ops/grid.h"
#include "dispatch/settings.h"
#include "dispatch/stream.h"
#include "kfd/device.h"
#include "kfd/error.h"
#include "tests/ops/compare.h"

#define WIDTH 64

static struct tensor matrix(const struct format *format, uint64_t rows, uint64_t address)
{
	return tensor_at(format, address, WIDTH, rows, 1);
}

/* Of planning op, with x as its last source, when no other form of x exists. */
static int error_of(const char *op, uint64_t tokens, uint64_t x)
{
	struct plan plan = { .cu_count = 1 };
	struct node node = { .op = op_find(op), .out = matrix(&format_f32, tokens, 0) };

	node.src[0] = matrix(&format_f16, WIDTH, 0);
	node.src[node.op->sources - 1] = matrix(&format_f32, tokens, x);
	assert_null(plan_node(&plan, &node));
	return plan.error;
}

static void reading_one_is_an_error(void **state)
{
	static const char *const ops[] = { "NEG", "MUL_MAT" };

	(void)state;
	for (size_t i = 0; i < COUNT(ops); i++) {
		for (uint64_t tokens = 1; tokens < 20; tokens += 16) {
			assert_int_equal(error_of(ops[i], tokens, UNWRITTEN_ADDRESS / 2), 0);
			assert_int_equal(error_of(ops[i], tokens, UNWRITTEN_ADDRESS), -EFAULT);
			assert_non_null(strstr(kfd_error(), "left unwritten"));
		}
	}
}

/* A GLU whose result exists only as fragments, in the order that the experts' ids give. */
static int plan_experts(struct plan *plan, const void *ids_address)
{
	const uint64_t tokens = 64, far = UNWRITTEN_ADDRESS / 2;
	const struct tensor x = tensor_at(&format_f32, far, WIDTH, 1, tokens);
	struct node nodes[] = {
		{ .op = op_find("SWIGLU"), .out = x, .src = { x, x }, .internal = true },
		{ .op = op_find("MUL_MAT_ID"),
		  .out = tensor_at(&format_f32, far + MIB, WIDTH, 1, tokens),
		  .src = { tensor_at(&format_f16, far + 2 * MIB, WIDTH, WIDTH, 2), x,
			   tensor_at(&format_i32, *(const uint64_t *)ids_address, 1, tokens, 1) } },
	};

	nodes[1].src[1].producer = 1;
	return plan_graph(plan, nodes, COUNT(nodes));
}

/* The fragments of a first plan, beyond an arena that is too small, seem to overwrite the ids. */
static void a_tensor_just_past_the_arena_is_no_error(void **state)
{
	static struct kfd_dev dev;
	static struct stream stream;

	(void)state;
	assert_int_equal(kfd_dev_open(&dev) || stream_open(&dev, &settings()->queue, &stream), 0);

	uint64_t ids_address = kfd_address(stream.arena.base) + stream.arena.size + 4 * KIB;

	assert_int_equal(stream_plan(&stream, plan_experts, &ids_address), 0);
	assert_int_equal(plan_step(&stream.plan, 1)->node.out.address, UNWRITTEN_ADDRESS);
	stream_close(&stream);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reading_one_is_an_error),
		cmocka_unit_test(a_tensor_just_past_the_arena_is_no_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
