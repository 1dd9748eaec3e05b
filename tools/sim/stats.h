/* The counts that go to the file that HRX_SIM_STATS names when the process ends. */
#ifndef SIM_STATS_H
#define SIM_STATS_H

void sim_count_ioctl(void);
void sim_count_submission(void);

#endif
