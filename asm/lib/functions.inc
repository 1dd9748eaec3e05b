// Elementary functions of count registers at a time, which hides the transcendentals' latency.

.set LOG2_E, 0x3fb8aa3b
.set MINUS_LOG2_E, 0xbfb8aa3b

// Runs a statement with the symbol i from 0 to count - 1.
.macro for_i count, statement:vararg
	.set i, 0
  .rept \count
	\statement
	.set i, i + 1
  .endr
.endm

// to[count] = the sigmoids of from[count], which may be the same registers.
.macro sigmoids to, from, count
	for_i \count,	v_mul_f32 v[\to+i], MINUS_LOG2_E, v[\from+i]
	for_i \count,	v_exp_f32 v[\to+i], v[\to+i]
	await_transcendental
	for_i \count,	v_add_f32 v[\to+i], 1.0, v[\to+i]
	for_i \count,	v_rcp_f32 v[\to+i], v[\to+i]
	await_transcendental
.endm
