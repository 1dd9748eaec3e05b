ACLOCAL_AMFLAGS = -I m4

WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
	-Wno-missing-field-initializers $(WERROR)
AM_CPPFLAGS = -include config.h -I$(srcdir) -idirafter $(srcdir)/compat $(DRM_CFLAGS) $(XXHASH_CFLAGS)
AM_CFLAGS = -std=c11 -fPIC -fvisibility=hidden -pthread $(TUNING) $(WARNINGS)

# Nobody links against the two libraries: they are preloaded by path.  Built as programs, they
# need no libtool.  Automake allows no programs in libdir itself, and gives install-exec only the
# directories that have "exec" in their names.
preloadexecdir = $(libdir)
PRELOAD_LINK_FLAGS = -shared -Wl,--no-undefined -Wl,--as-needed -Wl,-z,nodelete

preloadexec_PROGRAMS =
bin_PROGRAMS =
noinst_PROGRAMS =
noinst_LIBRARIES =
check_PROGRAMS =
check_LIBRARIES =
check_DATA =
TESTS =
CLEANFILES =
EXTRA_DIST = autogen.sh compat/drm/drm.h quickstart ruff.toml \
	$(wildcard $(srcdir)/tools/setup/*.*)

dist_doc_DATA = .github/ISSUE_TEMPLATE/report.md CHANGELOG.md LICENSE README.md docs/speed.svg \
	$(wildcard $(srcdir)/docs/*.md)
resultsdir = $(docdir)/results
dist_results_DATA = $(wildcard $(srcdir)/docs/results/*.*)
dist_man1_MANS = $(wildcard $(srcdir)/docs/*.1)
dist_man7_MANS = docs/hrx-kfd.7

# The pages of docs/ are installed beside the two that link to them.
install-data-hook:
	cd "$(DESTDIR)$(docdir)" && sed -i 's|](docs/|](|g' CHANGELOG.md README.md

include base/local.mk
include kfd/local.mk
include formats/local.mk
include asm/local.mk
include dispatch/local.mk
include tools/local.mk
include tools/sim/local.mk
include packaging/local.mk
include tests/local.mk
