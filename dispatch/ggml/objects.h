/* HRX0 as the objects that ggml expects, laid out by what abi_discover found. */
#ifndef DISPATCH_GGML_OBJECTS_H
#define DISPATCH_GGML_OBJECTS_H

#include "dispatch/ggml/abi.h"

/* The registry entry of the open GPU.  Call it once. */
void *device_create_reg(void);
bool device_is_ours(const void *host_device);
const char *device_name(void);

void *buffer_create_type(void *device);
void *backend_create(void *device, const char *parameters);

/*
 * Most of ggml's calls cannot return an error.  A failure in one is told once and makes every
 * later graph fail, so that nothing wrong passes as a result.  Returns err.
 */
int device_note_failure(int err);
bool device_failed(void);

#endif
