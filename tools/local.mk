include tools/hrx-probe/local.mk

bin_PROGRAMS += bin/hrx-run
bin_hrx_run_SOURCES = tools/hrx-run/main.c tools/sim/driver/chips.def
bin_hrx_run_LDADD =
