/* The handshake over a ring: write pointer, doorbell and read pointer.  Callers hold sim_lock. */
#ifndef SIM_DRIVER_DOORBELL_H
#define SIM_DRIVER_DOORBELL_H

#include "tools/sim/driver/queue.h"

/* Takes in what the client has submitted.  Returns whether there was anything. */
bool sim_doorbell_answer(struct sim_queue *queue);

/* A protocol has found that a submission starts at this place in the ring. */
void sim_doorbell_note_submission(struct sim_queue *queue, uint64_t start);

/* Call once a poll: finds a write pointer that the doorbell never follows. */
void sim_doorbell_check_rung(struct sim_queue *queue);

/* Moves the read pointer, which lags by up to a quarter of the ring unless now is set. */
void sim_doorbell_publish(struct sim_queue *queue, bool now);

#endif
