/* Formats with one scale for a block. */
#include "formats/decode.h"

/* Weight i of 32 in 16 bytes: the low nibbles come first. */
static int nibble(const uint8_t *bytes, int i)
{
	return bit_field(bytes[i % 16], i / 16 * 4, 4);
}

/* f16 scale; 16 bytes of nibbles. */
void decode_q4_0(const uint8_t *block, float *out)
{
	for (int i = 0; i < 32; i++)
		out[i] = read_half(block) * (nibble(block + 2, i) - 8);
}

/* f16 scale; 32 signed bytes. */
void decode_q8_0(const uint8_t *block, float *out)
{
	for (int i = 0; i < 32; i++)
		out[i] = read_half(block) * (int8_t)block[2 + i];
}
