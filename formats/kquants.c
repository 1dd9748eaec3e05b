/* The K formats: 256 weights, with a small integer scale for each 16 or 32. */
#include "formats/decode.h"

/* Six bits from 12 bytes: which is 0 for the group's scale and 1 for its minimum. */
static int packed_factor(const uint8_t *bytes, int group, int which)
{
	int own = bytes[4 * which + group % 4];

	if (group < 4)
		return bit_field(own, 0, 6);
	return bit_field(bytes[4 + group], 4 * which, 4) | bit_field(own, 6, 2) << 4;
}

/* f16 scale; f16 scale of minimums; 12 bytes of factors; 32 bytes for each pair of groups. */
void decode_q4_K(const uint8_t *block, float *out)
{
	for (int i = 0; i < 256; i++) {
		int group = i / 32;
		int level = bit_field(block[16 + group / 2 * 32 + i % 32], group % 2 * 4, 4);
		float scale = read_half(block) * packed_factor(block + 4, group, 0);
		float minimum = read_half(block + 2) * packed_factor(block + 4, group, 1);

		out[i] = scale * level - minimum;
	}
}

/* 128 bytes of low nibbles; 64 of high pairs of bits; 16 signed scales; f16 scale. */
void decode_q6_K(const uint8_t *block, float *out)
{
	for (int i = 0; i < 256; i++) {
		int half = i / 128, quarter = i / 32 % 4;
		int low = bit_field(block[64 * half + i % 64], quarter / 2 * 4, 4);
		int high = bit_field(block[128 + 32 * half + i % 32], 2 * quarter, 2);
		float scale = read_half(block + 208) * (int8_t)block[192 + i / 16];

		out[i] = scale * ((high << 4 | low) - 32);
	}
}
