#ifndef DISPATCH_GGML_IDENTITY_H
#define DISPATCH_GGML_IDENTITY_H

#include <stdint.h>

/* A number that two graphs share only if they translate alike; 0 if the host is too strange. */
uint64_t graph_identity(void *graph);

#endif
