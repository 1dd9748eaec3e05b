/* Copies A to the output: as bytes, between element types, or into the blocks of a cache. */
#include "dispatch/ops/kernel.h"
#include "dispatch/ops/walk_args.h"

#define BLOCK_VALUES 32
#define LANE_VALUES (BLOCK_VALUES / QUANTIZE_LANES)
#define QUANTIZE_SHIFT 2

typedef uint16_t bytes2 __attribute__((aligned(1)));
typedef uint32_t bytes4 __attribute__((aligned(1)));
typedef uint64_t bytes8 __attribute__((aligned(1)));

#define MOVE(bytes, type) \
	KERNEL(move_##bytes, struct walk_args) \
	{ \
		struct place place = grid_place(&args.grid); \
\
		if (grid_holds(&args.grid, place)) \
			GLOBAL(type, item_address(&args.views[OPERAND_OUT], place, 1)) = \
				GLOBAL(type, item_address(&args.views[OPERAND_A], place, 1)); \
	}

MOVE(1, uint8_t)
MOVE(2, bytes2)
MOVE(4, bytes4)
MOVE(8, bytes8)
MOVE(16, u32x4)

#define FOR_LINES(line) \
	UNROLLED \
	for (uint32_t line = 0; line < TRANSPOSE_SIDE; line += TRANSPOSE_THREADS / TRANSPOSE_SIDE)

/*
 * A is dense along the rows' axis and the output along the items', so a tile turns in LDS.  Tiles
 * are taken along diagonals: those that run together then spread over all DRAM channels.
 */
INLINE void transpose(const struct walk_args *args, uint32_t bytes)
{
	LDS uint32_t tile[TRANSPOSE_SIDE][TRANSPOSE_SIDE + 1];
	const struct grid *grid = &args->grid;
	uint32_t x = __builtin_amdgcn_workgroup_id_x(), y = __builtin_amdgcn_workgroup_id_y();
	uint32_t first_item = (x + y) % ((grid->items - 1) / TRANSPOSE_SIDE + 1) * TRANSPOSE_SIDE;
	uint32_t first_row = x * TRANSPOSE_SIDE, across = thread_id() % TRANSPOSE_SIDE;
	uint32_t down = __builtin_amdgcn_readfirstlane(thread_id() / TRANSPOSE_SIDE);
	struct place place = grid_place(grid);

	place.i1 = min_u32(first_row + across, grid->rows - 1);
	FOR_LINES (line) {
		place.i0 = min_u32(first_item + down + line, grid->items - 1);

		uint64_t from = item_address(&args->views[OPERAND_A], place, 1);

		tile[down + line][across] =
			bytes == 2 ? GLOBAL(bytes2, from) : GLOBAL(bytes4, from);
	}
	barrier();
	place.i0 = first_item + across;
	FOR_LINES (line) {
		place.i1 = first_row + down + line;
		if (!grid_holds(grid, place))
			return;

		uint64_t to = item_address(&args->views[OPERAND_OUT], place, 1);

		if (bytes == 2)
			GLOBAL(bytes2, to) = tile[across][down + line];
		else
			GLOBAL(bytes4, to) = tile[across][down + line];
	}
}

KERNEL(transpose_2, struct walk_args)
{
	transpose(&args, 2);
}

KERNEL(transpose_4, struct walk_args)
{
	transpose(&args, 4);
}

/* With ids, in the row that they choose; 0 if there is no such row. */
INLINE uint64_t destination(const struct walk_args *args, struct place place, int n)
{
	const struct view *ids = &args->views[OPERAND_IDS];
	uint64_t address = item_address(&args->views[OPERAND_OUT], place, n);

	if (!ids->address)
		return address;

	uint64_t at = item_address(ids, place, n);
	uint64_t id = ids->type == ELEMENT_I32 ? GLOBAL(uint32_t, at) : GLOBAL(uint64_t, at);

	return id < args->table_rows ? address + (uint32_t)id * args->table_row_bytes : 0;
}

INLINE void convert_item(const struct walk_args *args, int n)
{
	const struct view *from = &args->views[OPERAND_A];
	struct place place = grid_place(&args->grid);

	if (!grid_holds(&args->grid, place))
		return;

	f32x4 values = load(from->type, item_address(from, place, n), n);
	uint64_t to = destination(args, place, n);

	if (to)
		store(args->views[OPERAND_OUT].type, to, values, n);
}

KERNEL_OF_ITEMS(convert, struct walk_args, convert_item, &args)

/* A value on the edge between two levels must round as on the CPU. */
#pragma clang fp contract(off)

/* A lane's part of a block: four values from each half, which share the bytes of a 4-bit format. */
struct share {
	float x[LANE_VALUES];
	uint32_t lane;
	uint64_t block;
};

#define FOR_VALUES(i) \
	UNROLLED \
	for (int i = 0; i < LANE_VALUES; i++)

INLINE uint32_t index_in_block(const struct share *share, int i)
{
	return i / WIDE * (BLOCK_VALUES / 2) + share->lane * WIDE + i % WIDE;
}

/* The largest of sign * x. */
INLINE float block_max(const struct share *share, float sign)
{
	float max = sign * share->x[0];

	FOR_VALUES (i)
		max = __builtin_fmaxf(max, sign * share->x[i]);
	return lanes_reduce(REDUCE_MAX, max, QUANTIZE_SHIFT);
}

INLINE uint32_t block_or(uint32_t bits)
{
	bits |= partner(bits, 0);
	return bits | partner(bits, 1);
}

/* The first value of the largest magnitude. */
INLINE float block_extreme(const struct share *share)
{
	float size = __builtin_fmaxf(block_max(share, 1), block_max(share, -1));
	uint32_t positive = 0, negative = 0;

	FOR_VALUES (i) {
		positive |= (uint32_t)(share->x[i] == size) << index_in_block(share, i);
		negative |= (uint32_t)(share->x[i] == -size) << index_in_block(share, i);
	}
	positive = block_or(positive);
	negative = block_or(negative);
	return (positive | negative) & -(positive | negative) & positive ? size : -size;
}

INLINE float inverse(float scale)
{
	return scale ? 1 / scale : 0;
}

INLINE void store_header(const struct share *share, uint32_t offset, float value)
{
	if (!share->lane)
		GLOBAL(_Float16, share->block + offset) = (_Float16)value;
}

/* The fifth bits, if the format has them, come before the nibbles. */
INLINE void store_levels(const struct share *share, uint32_t offset, const uint32_t *levels,
			 int bits)
{
	uint32_t nibbles = 0, fifths = 0;

	FOR_VALUES (i) {
		nibbles |= (levels[i] & 15) << (i % WIDE * 8 + i / WIDE * 4);
		fifths |= levels[i] >> 4 << index_in_block(share, i);
	}
	if (bits == 5) {
		fifths = block_or(fifths);
		if (!share->lane)
			GLOBAL(bytes4, share->block + offset) = fifths;
		offset += sizeof(fifths);
	}
	GLOBAL(bytes4, share->block + offset + share->lane * sizeof(nibbles)) = nibbles;
}

INLINE void quantize_linear(const struct share *share, int bits, bool has_minimum)
{
	const int top = (1 << bits) - 1, middle = has_minimum ? 0 : 1 << (bits - 1);
	float minimum = has_minimum ? -block_max(share, -1) : 0;
	float scale = has_minimum ? (block_max(share, 1) - minimum) / top
				  : block_extreme(share) / -middle;
	float factor = inverse(scale);
	uint32_t levels[LANE_VALUES];

	FOR_VALUES (i)
		levels[i] = __builtin_amdgcn_fmed3f(
			(share->x[i] - minimum) * factor + (middle + 0.5f), 0, top);
	store_header(share, 0, scale);
	if (has_minimum)
		store_header(share, 2, minimum);
	store_levels(share, has_minimum ? 4 : 2, levels, bits);
}

INLINE void quantize_bytes(const struct share *share)
{
	float size = __builtin_fmaxf(block_max(share, 1), block_max(share, -1));
	float factor = size ? 127 / size : 0;
	uint32_t words[2] = { 0 };

	FOR_VALUES (i)
		words[i / WIDE] |= ((int)__builtin_rintf(share->x[i] * factor) & 255u)
				   << (i % WIDE * 8);
	store_header(share, 0, size / 127);
	GLOBAL(bytes4, share->block + 2 + index_in_block(share, 0)) = words[0];
	GLOBAL(bytes4, share->block + 2 + index_in_block(share, WIDE)) = words[1];
}

/* The nearest levels, then the scale that fits them best, with each value weighted by its square.
 */
INLINE void quantize_nonlinear(const struct share *share)
{
	const float values[] = { -127, -104, -83, -65, -49, -35, -22, -10,
				 1,    13,   25,  38,  53,  69,  89,  113 };
	float extreme = block_extreme(share), fit = 0, norm = 0;
	float factor = __builtin_fabsf(extreme) < 1e-15f ? 0 : 1 / (extreme / values[0]);
	uint32_t levels[LANE_VALUES] = { 0 };

	FOR_VALUES (i) {
		float x = share->x[i], nearest = values[0];

		UNROLLED
		for (int level = 1; level < 16; level++) {
			bool above = x * factor >= (values[level - 1] + values[level]) / 2;

			nearest = above ? values[level] : nearest;
			levels[i] += above;
		}
		fit += x * x * nearest * x;
		norm += x * x * nearest * nearest;
	}
	fit = lanes_reduce(REDUCE_SUM, fit, QUANTIZE_SHIFT);
	norm = lanes_reduce(REDUCE_SUM, norm, QUANTIZE_SHIFT);
	store_header(share, 0, factor && norm > 0 ? fit / norm : 0);
	store_levels(share, 2, levels, 4);
}

/* The views count blocks and the grid counts lanes.  The lanes of a block stay or leave together.
 */
INLINE bool load_share(const struct walk_args *args, struct share *share)
{
	const struct view *from = &args->views[OPERAND_A];
	struct place place = grid_place(&args->grid);

	if (!grid_holds(&args->grid, place))
		return false;
	share->lane = place.i0 % QUANTIZE_LANES;
	place.i0 /= QUANTIZE_LANES;

	uint64_t block = item_address(from, place, 1);
	uint32_t bytes = from->type == ELEMENT_F32 ? 4 : 2;
	f32x4 low = load(from->type, block + index_in_block(share, 0) * bytes, WIDE);
	f32x4 high = load(from->type, block + index_in_block(share, WIDE) * bytes, WIDE);

	FOR_VALUES (i)
		share->x[i] = i < WIDE ? low[i % WIDE] : high[i % WIDE];
	share->block = destination(args, place, 1);
	return share->block;
}

#define QUANTIZE(format, call) \
	KERNEL(quantize_##format, struct walk_args) \
	{ \
		struct share share; \
\
		if (load_share(&args, &share)) \
			call; \
	}

QUANTIZE(q4_0, quantize_linear(&share, 4, false))
QUANTIZE(q4_1, quantize_linear(&share, 4, true))
QUANTIZE(q5_0, quantize_linear(&share, 5, false))
QUANTIZE(q5_1, quantize_linear(&share, 5, true))
QUANTIZE(q8_0, quantize_bytes(&share))
QUANTIZE(iq4_nl, quantize_nonlinear(&share))
