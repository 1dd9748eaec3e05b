// The fast Hadamard transform, of values that lie four to a lane in neighbouring lanes.

// (v[low], v[high]) = (their sum, their difference)
.macro butterfly low, high, spare
	v_sub_f32	v[\spare], v[\low], v[\high]
	v_add_f32	v[\low], v[\low], v[\high]
	v_mov_b32	v[\high], v[\spare]
.endm

// The same between the lanes whose numbers differ in bit 2^step.  To take one instruction a value,
// it leaves the difference negated, and negates v[factor] in those lanes.
// clobber: spare[2], sTmp[1]
.macro butterfly_lanes values, factor, step, spare
	v_lshlrev_b32	v[\spare], 31 - \step, v[vThread]
	v_and_or_b32	v[\spare], v[\spare], 1 << 31, 1.0
	v_mul_f32	v[\factor], v[\factor], v[\spare]
  .irp i, 0, 1, 2, 3
    .if \step < 4
	v_fmac_f32	v[\values+\i], v[\values+\i], v[\spare] row_xmask:(1<<\step)
    .else
	swap_halves	\spare+1, \values+\i
	v_fmac_f32	v[\values+\i], v[\spare+1], v[\spare]
    .endif
  .endr
.endm

// Transforms each 64 values, but for a multiplication by v[factor].  EXEC holds whole rows of 16.
// in/out:  values[4], factor
// clobber: spare[2]
.macro hadamard_64 values, factor, spare
	butterfly	\values, \values+1, \spare
	butterfly	\values+2, \values+3, \spare+1
	butterfly	\values, \values+2, \spare
	butterfly	\values+1, \values+3, \spare+1
  .irp step, 0, 1, 2, 3
	butterfly_lanes	\values, \factor, \step, \spare
  .endr
.endm
