/* The reference decoders, and what they share.  Blocks are little-endian and unaligned. */
#ifndef FORMATS_DECODE_H
#define FORMATS_DECODE_H

#include <stdint.h>

#define FORMAT(name, weights, bytes, book) void decode_##name(const uint8_t *block, float *out);
#include "formats/formats.def"
#undef FORMAT

static inline uint32_t read_u16(const uint8_t *at)
{
	return at[0] | (uint32_t)at[1] << 8;
}

static inline uint32_t read_u32(const uint8_t *at)
{
	return read_u16(at) | read_u16(at + 2) << 16;
}

static inline int bit_field(uint32_t word, int first, int width)
{
	return word >> first & ((1u << width) - 1);
}

float half_to_float(uint32_t bits);

static inline float read_half(const uint8_t *at)
{
	return half_to_float(read_u16(at));
}

#endif
