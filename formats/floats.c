#include <math.h>
#include <string.h>

#include "formats/decode.h"

float half_to_float(uint32_t bits)
{
	int exponent = bit_field(bits, 10, 5), fraction = bit_field(bits, 0, 10);
	float magnitude = exponent == 0   ? fraction * 0x1p-24f
			  : exponent < 31 ? (1024 + fraction) * 0x1p-25f * (1 << exponent)
			  : fraction      ? NAN
					  : INFINITY;

	return bit_field(bits, 15, 1) ? -magnitude : magnitude;
}

void decode_f32(const uint8_t *block, float *out)
{
	memcpy(out, block, sizeof(*out));
}

void decode_f16(const uint8_t *block, float *out)
{
	*out = read_half(block);
}

void decode_bf16(const uint8_t *block, float *out)
{
	uint32_t bits = read_u16(block) << 16;

	memcpy(out, &bits, sizeof(*out));
}
