/* Formats with one scale for a block.  Their assembly files describe the layouts. */
#include "formats/decode.h"

void decode_q1_0(const uint8_t *block, float *out)
{
	for (int i = 0; i < 128; i++)
		out[i] = bit_field(block[2 + i / 8], i % 8, 1) ? read_half(block)
							       : -read_half(block);
}

void decode_q2_0(const uint8_t *block, float *out)
{
	for (int i = 0; i < 64; i++)
		out[i] = read_half(block) * (bit_field(block[2 + i / 4], i % 4 * 2, 2) - 1);
}

void decode_q4_0(const uint8_t *block, float *out)
{
	for (int i = 0; i < 32; i++)
		out[i] = read_half(block) * (nibble(block + 2, 16, i) - 8);
}

void decode_q4_1(const uint8_t *block, float *out)
{
	for (int i = 0; i < 32; i++)
		out[i] = read_half(block) * nibble(block + 4, 16, i) + read_half(block + 2);
}

/* A word of fifth bits, then the nibbles. */
static int five_bits(const uint8_t *bytes, int i)
{
	return bit_field(read_u32(bytes), i, 1) << 4 | nibble(bytes + 4, 16, i);
}

void decode_q5_0(const uint8_t *block, float *out)
{
	for (int i = 0; i < 32; i++)
		out[i] = read_half(block) * (five_bits(block + 2, i) - 16);
}

void decode_q5_1(const uint8_t *block, float *out)
{
	for (int i = 0; i < 32; i++)
		out[i] = read_half(block) * five_bits(block + 4, i) + read_half(block + 2);
}

void decode_q8_0(const uint8_t *block, float *out)
{
	for (int i = 0; i < 32; i++)
		out[i] = read_half(block) * (int8_t)block[2 + i];
}
