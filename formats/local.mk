noinst_LIBRARIES += formats/libformats.a
formats_libformats_a_SOURCES = \
	formats/codebooks.c formats/codebooks.h \
	formats/decode.h \
	formats/floats.c \
	formats/formats.c formats/formats.def formats/formats.h \
	formats/grids.c formats/grids.h \
	formats/iquants.c \
	formats/kquants.c \
	formats/levels.c formats/levels.h \
	formats/linear.c \
	formats/samples.c formats/samples.h \
	formats/ternary.c
# The decoders match ggml's bit for bit only if products are rounded before they are added.
formats_libformats_a_CFLAGS = $(AM_CFLAGS) -ffp-contract=off
