/* Weights of -1, 0 and 1.  The formats' assembly files describe the layouts. */
#include "formats/decode.h"

/* Weight i of those in count bytes.  A byte is a fraction of 1, and its trits are its digits. */
static int trit(const uint8_t *bytes, int count, int i)
{
	uint8_t fraction = bytes[i % count];

	for (int digit = 0; digit < i / count; digit++)
		fraction *= 3;
	return fraction * 3 / 256;
}

void decode_tq1_0(const uint8_t *block, float *out)
{
	for (int i = 0; i < 256; i++) {
		int digit = i < 160   ? trit(block, 32, i)
			    : i < 240 ? trit(block + 32, 16, i - 160)
				      : trit(block + 48, 4, i - 240);

		out[i] = read_half(block + 52) * (digit - 1);
	}
}

void decode_tq2_0(const uint8_t *block, float *out)
{
	for (int i = 0; i < 256; i++)
		out[i] = read_half(block + 64) * (bit_pair(block, i) - 1);
}
