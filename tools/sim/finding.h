#ifndef SIM_FINDING_H
#define SIM_FINDING_H

/*
 * Reports a broken rule on a line that starts "hrx-sim:", and appends the line to the file that
 * HRX_SIM_FINDINGS names, by which hrx-run fails the run.  Any thread may call it.
 */
void sim_finding(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
