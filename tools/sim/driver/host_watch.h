/*
 * The watch_host setting: finds the host touching memory that pending work uses.  From a doorbell
 * to its fence the client's views are protected, and the first read and the first write of each
 * page are compared with what the kernels did.  Views of real VRAM stay protected after a fence, to
 * find the host reading them.
 */
#ifndef SIM_DRIVER_HOST_WATCH_H
#define SIM_DRIVER_HOST_WATCH_H

#include <stddef.h>
#include <stdint.h>

/* The client has mapped these for reading and writing. */
void sim_watch_view(void *start, size_t size);
void sim_watch_doorbell(void *start, size_t size);

/* A queue ends, and its client may unmap the page.  Only one doorbell is watched at a time. */
void sim_watch_forget_doorbell(void);

/* The buffer at this address leaves the GPU's address space. */
void sim_watch_forget(uint64_t address);

/* The command processor is about to start a dispatch, or to signal the end of those so far. */
void sim_watch_dispatch(void);
void sim_watch_fence(void);

#endif
