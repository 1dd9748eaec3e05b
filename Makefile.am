ACLOCAL_AMFLAGS = -I m4

WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
	$(WERROR)
AM_CPPFLAGS = -include config.h -I$(srcdir) -idirafter $(srcdir)/compat $(DRM_CFLAGS)
AM_CFLAGS = -std=c11 -fPIC -fvisibility=hidden -pthread $(WARNINGS)

# Nobody links against the two libraries: they are preloaded by path.  Built as programs, they
# need no libtool and lie in the build tree where they lie after installation.
preloaddir = $(exec_prefix)/lib
PRELOAD_LINK_FLAGS = -shared -Wl,--no-undefined -Wl,--as-needed -Wl,-z,nodelete

preload_PROGRAMS =
bin_PROGRAMS =
noinst_PROGRAMS =
noinst_LIBRARIES =
check_PROGRAMS =
check_LIBRARIES =
check_DATA =
TESTS =
CLEANFILES =
EXTRA_DIST = LICENSE README.md autogen.sh compat/drm/drm.h quickstart \
	$(wildcard $(srcdir)/docs/*.md $(srcdir)/tools/setup/*.*)

include kfd/local.mk
include formats/local.mk
include asm/local.mk
include dispatch/local.mk
include tools/local.mk
include tools/sim/local.mk
include tests/local.mk
