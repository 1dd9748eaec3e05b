dispatch_libdispatch_a_SOURCES += \
	dispatch/fusions/fusions.c dispatch/fusions/fusions.def dispatch/fusions/fusions.h \
	dispatch/fusions/group.c dispatch/fusions/group.h \
	dispatch/fusions/products.c
