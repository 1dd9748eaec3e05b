/* Every parameter of the time model.  docs/time-model.md gives the source of each. */
#ifndef SIM_MODEL_PARAMETERS_H
#define SIM_MODEL_PARAMETERS_H

#define CLOCK_HZ 2.59e9
#define TICKS_PER_CYCLE 10 /* waves keep time in whole ticks */
#define CYCLES(count) ((uint64_t)((count) * TICKS_PER_CYCLE + 0.5))
#define NANOSECONDS(count) CYCLES((count) * 1e-9 * CLOCK_HZ)

/* Instructions */
#define ISSUE_TICKS CYCLES(1)
#define SHIFT64_ISSUE_TICKS CYCLES(2)
#define MULTIPLY_ISSUE_TICKS CYCLES(4)
#define F64_ISSUE_TICKS CYCLES(16)
#define VALU_PIPELINE_TICKS CYCLES(4) /* latency beyond the issue */
#define TRANSCENDENTAL_UNIT_TICKS CYCLES(4)
#define TRANSCENDENTAL_LATENCY_TICKS CYCLES(10)
#define SALU_LATENCY_TICKS CYCLES(2)
#define SCALAR_FLOAT_LATENCY_TICKS CYCLES(4)
#define WMMA_TICKS CYCLES(34.3) /* half for 4-bit inputs */
#define BEST_MATRIX_FLOPS_PER_CU (43.5e12 / 40)

/* Occupancy */
#define SIMDS_PER_CU 2
#define CUS_PER_WGP 2
#define MAX_WAVES_PER_SIMD 16
#define VGPR_BLOCKS_PER_SIMD 64
#define LDS_BYTES_PER_CU (64 << 10)
#define LDS_BLOCK_BYTES 1024

/* LDS */
#define LDS_BANKS 32
#define LDS_MISALIGNED_FACTOR 2
#define LDS_LATENCY_TICKS CYCLES(64)

/* Memory */
#define LINE_BYTES 128
#define LINE_TICKS CYCLES(1) /* for each CU */
#define L0_BYTES (32 << 10)
#define L2_BYTES (2 << 20)
#define MALL_BYTES (32 << 20)
#define MALL_BYTES_PER_SECOND 940e9
#define DRAM_BYTES_PER_SECOND 236e9
#define DRAM_RAMP_SECONDS 5.45e-6
#define DRAM_CHANNELS 16
#define DRAM_CHANNEL_BYTES 256
#define STRIDE_RULE_ROWS 4
#define NEAR_LATENCY_TICKS NANOSECONDS(35)
#define L2_LATENCY_TICKS NANOSECONDS(80)
#define MALL_LATENCY_TICKS NANOSECONDS(150)
#define DRAM_LATENCY_TICKS NANOSECONDS(400)

/* Launch */
#define PM4_STAGE_SECONDS 0.18e-6
#define AQL_STAGE_SECONDS 1.55e-6
#define OVERLAPPED_DISPATCH_SECONDS 0.06e-6
#define GROUP_LAUNCH_SECONDS 0.345e-9
#define WAVE_LAUNCH_SECONDS 0.172e-9

#endif
