#include "tools/sim/shader/memory.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "tools/sim/finding.h"

static void *checked(void *memory)
{
	if (!memory) {
		sim_finding("the simulator is out of memory");
		_Exit(EXIT_FAILURE);
	}
	return memory;
}

void *allocate(size_t count, size_t size)
{
	return checked(calloc(count, size));
}

void *allocate_pages(size_t bytes)
{
	void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return checked(pages == MAP_FAILED ? NULL : pages);
}

void *reserve(void *array, size_t *capacity, size_t count, size_t size)
{
	if (count <= *capacity)
		return array;
	*capacity = 2 * count;
	return checked(reallocarray(array, *capacity, size));
}
