/* The counts that go to the file that HRX_SIM_STATS names when the process ends. */
#ifndef SIM_STATS_H
#define SIM_STATS_H

#include <stdint.h>

void sim_count_ioctl(void);
void sim_count_submission(void);
void sim_count_barrier(void);

/* counts has an item for each enum count. */
void sim_count_dispatch(const char *kernel, const uint64_t *counts);

#endif
