/* The formats whose weights are signed entries of a grid. */
#include "formats/decode.h"
#include "formats/grids.h"

static float signed_by(float magnitude, uint32_t signs, int i)
{
	return bit_field(signs, i, 1) ? -magnitude : magnitude;
}

/* f16 scale; for each 32 weights, 4 entries and a word of 4 x 7 signs and a 4-bit scale. */
void decode_iq2_xxs(const uint8_t *block, float *out)
{
	for (int i = 0; i < 256; i++) {
		const uint8_t *group = block + 2 + i / 32 * 8;
		uint32_t word = read_u32(group + 4);
		int octet = i / 8 % 4;
		float scale = read_half(block) * (0.5f + bit_field(word, 28, 4)) * 0.25f;

		out[i] = signed_by(scale * grid_value(&iq2_xxs_grid, group[octet], i % 8),
				   complete_signs(bit_field(word, 7 * octet, 7)), i % 8);
	}
}
