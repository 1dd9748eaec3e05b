/* Runs the instructions whose steps work lane by lane. */
#ifndef SIM_SHADER_VALU_H
#define SIM_SHADER_VALU_H

#include "tools/sim/shader/wave.h"

void run_valu(struct wave *wave, const struct insn *insn);

/* Faster, for steps of whole words without modifiers, none of which reads another's result. */
void run_plain_valu(struct wave *wave, const struct insn *insn);

/* The lanes that take part in a route.  *sourced gets those that have a lane to read. */
uint32_t route_lanes(const struct wave *wave, const struct route *route, uint32_t *sourced);

/* to must not be from.  The lanes outside sourced get zero. */
void route_values(const struct route *route, uint32_t sourced, const uint32_t *from, uint32_t *to);

#endif
