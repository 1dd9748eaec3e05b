# An op's host half is NAME.c.  If its kernel is in C, that is NAME.gpu.c, listed in GPU_OBJECTS.
dispatch_libdispatch_a_SOURCES += \
	dispatch/ops/activations.c dispatch/ops/activations.h \
	dispatch/ops/get_rows.c \
	dispatch/ops/matmul.c \
	dispatch/ops/matvec.c \
	dispatch/ops/mul_mat.c \
	dispatch/ops/ops.c dispatch/ops/ops.def dispatch/ops/ops.h \
	dispatch/ops/products.h \
	dispatch/ops/transfer.c \
	dispatch/ops/weights.h
EXTRA_DIST += $(wildcard $(srcdir)/dispatch/ops/*.gpu.c)
