/* The three instructions around the reciprocal in an exactly rounded division. */
#ifndef SIM_SHADER_DIVISION_H
#define SIM_SHADER_DIVISION_H

#include <stdbool.h>

/* wide: of f64, else of f32.  *scale_back is what divide_fmas needs in VCC. */
double divide_scale(bool wide, double value, double denominator, double numerator,
		    bool *scale_back);
double divide_fmas(bool wide, double a, double b, double c, bool scale_back);
double divide_fixup(bool wide, double quotient, double denominator, double numerator);

#endif
