/* The host threads that run workgroups. */
#ifndef SIM_SHADER_POOL_H
#define SIM_SHADER_POOL_H

#include <stdint.h>

/*
 * Calls job here, as thread 0, and on up to helpers other threads that wake before that call
 * returns.  Returns when all have.  A short job thus waits for nobody.
 */
void pool_run(void (*job)(unsigned thread), uint64_t helpers);

#endif
