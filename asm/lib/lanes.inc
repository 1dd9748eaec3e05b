// Reductions across the lanes of a wave.  EXEC must be full.

// v[to] = v[from] of the lane 16 away.
// clobber: sTmp[1]
.macro swap_halves to, from
	s_mov_b32	s[sTmp], 0x76543210
	v_permlanex16_b32 v[\to], v[\from], s[sTmp], 0xfedcba98
.endm

// Combines v[value] by op, a two-operand VALU instruction, among the lanes whose numbers differ
// only in the given bits.  Each of those lanes gets the result.
// clobber: spare and sTmp[1], for bit 16 only
.macro reduce_lanes op, value, spare, bits:vararg
  .irp bit, \bits
    .if \bit < 16
	\op		v[\value], v[\value], v[\value] row_xmask:\bit
    .else
	swap_halves	\spare, \value
	\op		v[\value], v[\value], v[\spare]
    .endif
  .endr
.endm

// The same over the whole group, for an op that 0 does not change.  waves is an operand with a
// bit for each wave.  Each use in a kernel needs its own turn: a part of the start of LDS.
// clobber: spare, sTmp[1]
.set GROUP_REDUCTION_BYTES, 4 * WAVE
.macro reduce_group op, value, spare, waves, turn
	reduce_lanes	\op, \value, \spare, 1, 2, 4, 8, 16
	v_lshrrev_b32	v[\spare], 3, v[vThread]
	s_mov_b32	exec_lo, 1
	ds_store_b32	v[\spare], v[\value] offset:GROUP_REDUCTION_BYTES*\turn
	s_mov_b32	exec_lo, -1
	v_and_b32	v[\spare], WAVE - 1, v[vThread]
	v_lshlrev_b32	v[\spare], 2, v[\spare]
	v_mov_b32	v[\value], 0
	lds_barrier
	s_mov_b32	exec_lo, \waves
	ds_load_b32	v[\value], v[\spare] offset:GROUP_REDUCTION_BYTES*\turn
	s_mov_b32	exec_lo, -1
	s_waitcnt	lgkmcnt(0)
	reduce_lanes	\op, \value, \spare, 1, 2, 4, 8, 16
.endm

// Sums each of count f32 registers over the wave; count is a power of two up to 32.  Each round
// halves the registers instead of repeating their sums, so 32 take 70 instructions, not 200.
// in:      values[count], from an even register; lane, the lane's number
// out:     values[0]: in lane i, the sum of register i % count
// clobber: the other values, spare[2] from an even register, VCC, sTmp[1]
.macro sum_transposed values, count, lane, spare
  .irp bit, 1, 2, 4, 8, 16
    .if \bit < \count
	v_and_b32	v[\spare], \bit, v[\lane]
	v_cmp_ne_u32	vcc_lo, 0, v[\spare]
	.set pair, 0
      .rept \count / \bit / 2
	.set even, \values + 2 * pair
	v_dual_cndmask_b32 v[\spare], v[even], v[even+1] :: v_dual_cndmask_b32 v[\spare+1], v[even+1], v[even]
	.if \bit < 16
	v_add_f32	v[\values+pair], v[\spare+1], v[\spare] row_xmask:\bit
	.else
	swap_halves	\spare+1, \spare+1
	v_add_f32	v[\values+pair], v[\spare+1], v[\spare]
	.endif
	.set pair, pair + 1
      .endr
    .else
	reduce_lanes	v_add_f32, \values, \spare, \bit
    .endif
  .endr
.endm

// Zeroes an even number of registers, from an even one.
.macro clear_vgprs first, count
	.set cleared, \first
  .rept (\count) / 2
	v_dual_mov_b32	v[cleared], 0 :: v_dual_mov_b32 v[cleared+1], 0
	.set cleared, cleared + 2
  .endr
.endm

// s[to] = the number of this wave in its group.
.macro wave_number to
	v_readfirstlane_b32 s[\to], v[vThread]
	s_lshr_b32	s[\to], s[\to], 5
.endm
