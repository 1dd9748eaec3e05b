bin_PROGRAMS += bin/hrx-probe
bin_hrx_probe_SOURCES = tools/hrx-probe/main.c
bin_hrx_probe_LDADD = asm/libkernels.a $(KFD_LIBS)

bin_PROGRAMS += bin/hrx-run
bin_hrx_run_SOURCES = tools/hrx-run/main.c tools/sim/driver/chips.def
bin_hrx_run_LDADD =
