/* The simulator's own memory.  Running out of it ends the process. */
#ifndef SIM_SHADER_MEMORY_H
#define SIM_SHADER_MEMORY_H

#include <stddef.h>

/* Zeroed. */
void *allocate(size_t count, size_t size);

/* Zeroed, aligned to a page, and costing nothing until touched.  munmap frees it. */
void *allocate_pages(size_t bytes);

/* Returns array, or its replacement, with room for count items.  New items are not zeroed. */
void *reserve(void *array, size_t *capacity, size_t count, size_t size);

#endif
