noinst_LIBRARIES += dispatch/libdispatch.a
dispatch_libdispatch_a_SOURCES = \
	dispatch/arena.c dispatch/arena.h \
	dispatch/exam.c dispatch/exam.h \
	dispatch/gpu.c dispatch/gpu.h dispatch/kernels.c dispatch/kernels.h dispatch/log.c \
	dispatch/log.h dispatch/node.h dispatch/plan.c dispatch/plan.h dispatch/settings.c \
	dispatch/settings.h dispatch/stream.c dispatch/stream.h
dispatch_libdispatch_a_SOURCES += \
	dispatch/blame.c dispatch/blame.h dispatch/profile.c dispatch/profile.h \
	dispatch/recordings.c dispatch/recordings.h dispatch/replay.c dispatch/replay.h \
	dispatch/transfers.c dispatch/transfers.h
DISPATCH_LIBS = dispatch/libdispatch.a formats/libformats.a asm/libkernels.a $(KFD_LIBS) -lm

include dispatch/fusions/local.mk
include dispatch/ops/local.mk

preload_PROGRAMS += lib/libhrx-kfd.so
lib_libhrx_kfd_so_SOURCES = \
	dispatch/ggml/abi.c dispatch/ggml/abi.h dispatch/ggml/backend.c dispatch/ggml/buffer.c \
	dispatch/ggml/identity.c dispatch/ggml/identity.h \
	dispatch/ggml/cpu_watch.c dispatch/ggml/cpu_watch.h dispatch/ggml/device.c \
	dispatch/ggml/graph.c dispatch/ggml/graph.h dispatch/ggml/hooks.c dispatch/ggml/host.c \
	dispatch/ggml/host.h dispatch/ggml/links.c dispatch/ggml/links.h \
	dispatch/ggml/objects.h dispatch/ggml/slots.def
lib_libhrx_kfd_so_LDFLAGS = $(PRELOAD_LINK_FLAGS)
lib_libhrx_kfd_so_LDADD = $(DISPATCH_LIBS) -ldl
lib_libhrx_kfd_so_DEPENDENCIES = $(filter %.a,$(DISPATCH_LIBS))
