#include "tools/sim/shader/division.h"

#include <float.h>
#include <math.h>

static const struct format {
	double least_normal, scale;
	int fraction_bits, widest_gap; /* between the exponents, that needs no scaling */
} formats[] = { { FLT_MIN, 0x1p64, 23, 95 }, { DBL_MIN, 0x1p128, 52, 767 } };

static int biased_exponent(const struct format *format, double value)
{
	int bias = 1 - ilogb(format->least_normal);

	if (!isfinite(value))
		return 2 * bias + 1;
	return fabs(value) < format->least_normal ? 0 : ilogb(value) + bias;
}

/* Keeps the steps of the division away from denormals. */
double divide_scale(bool wide, double value, double denominator, double numerator, bool *scale_back)
{
	const struct format *format = &formats[wide];
	int top = biased_exponent(format, numerator), bottom = biased_exponent(format, denominator);
	bool tiny_inverse = fabs(1 / denominator) < format->least_normal;
	bool tiny_quotient = fabs(numerator / denominator) < format->least_normal;
	bool huge_quotient = top - bottom > format->widest_gap;
	double up = value * format->scale, down = value / format->scale;

	*scale_back = numerator && denominator && (huge_quotient || (bottom && tiny_quotient));
	if (!numerator || !denominator)
		return NAN;
	if (huge_quotient)
		return value == denominator ? up : value;
	if (!bottom)
		return up;
	if (tiny_inverse)
		return !tiny_quotient || value == denominator ? down : value;
	if (tiny_quotient)
		return value == numerator ? up : value;
	return top <= format->fraction_bits + wide ? up : value;
}

/* The scaling comes before the rounding. */
double divide_fmas(bool wide, double a, double b, double c, bool scale_back)
{
	double scale = fabs(c) >= 2 ? formats[wide].scale : 1 / formats[wide].scale;

	if (!scale_back)
		return wide ? fma(a, b, c) : fmaf(a, b, c);
	return fmal(a, b, c) * scale;
}

double divide_fixup(bool wide, double quotient, double denominator, double numerator)
{
	double exact = numerator / denominator;

	if (!isfinite(numerator) || !isfinite(denominator) || !numerator || !denominator ||
	    !isfinite(quotient) || (wide ? !exact : fabs(exact) < 0x1p-150))
		return exact;
	return copysign(quotient, exact);
}
