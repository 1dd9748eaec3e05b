#ifndef DISPATCH_BLAME_H
#define DISPATCH_BLAME_H

#include "dispatch/recordings.h"

/* Puts the queue's failure in kfd_error, with the kernel and the tensor where those are known. */
void blame_failure(const struct recordings *recordings);

#endif
