// Ways to turn packed bits into bytes.

// to[0-3] = the low nibbles of from[4], and to[4-7] = the high ones.
.macro split_nibbles to, from
  .irp i, 0, 1, 2, 3
	v_lshrrev_b32	v[\to+4+\i], 4, v[\from+\i]
	v_and_b32	v[\to+\i], LOW_NIBBLES, v[\from+\i]
  .endr
  .irp i, 4, 5, 6, 7
	v_and_b32	v[\to+\i], LOW_NIBBLES, v[\to+\i]
  .endr
.endm

// Byte i of to[8] = 0xff if bit i of v[bits] is set, else clear, a constant.  A byte that keeps
// only its own bit selects 0xff in v_perm_b32, whichever bit that is.
.macro spread_bits to, bits, clear
  .irp i, 0, 1, 2, 3
	v_perm_b32	v[\to+2*\i], v[\bits], v[\bits], 0x01010101 * \i
  .endr
  .irp i, 0, 2, 4, 6
	v_and_b32	v[\to+\i+1], 0x80402010, v[\to+\i]
	v_and_b32	v[\to+\i], 0x08040201, v[\to+\i]
  .endr
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
	v_perm_b32	v[\to+\i], -1, 0xffffff00 | \clear, v[\to+\i]
  .endr
.endm

// wBytes = signed 5-bit values, less 16: nibbles[4] as in split_nibbles, and a word of fifth bits.
// clobber: vTmp[4]
.macro join_fifth_bits nibbles, fifth
	v_not_b32	v[vTmp], v[\fifth]
	spread_bits	wBytes, vTmp, 0
  .irp i, 0, 1, 2, 3
	v_lshrrev_b32	v[vTmp+\i], 4, v[\nibbles+\i]
	v_bfi_b32	v[wBytes+\i], LOW_NIBBLES, v[\nibbles+\i], v[wBytes+\i]
  .endr
  .irp i, 0, 1, 2, 3
	v_bfi_b32	v[wBytes+4+\i], LOW_NIBBLES, v[vTmp+\i], v[wBytes+4+\i]
  .endr
.endm

// Joins two planes that have a byte for each weight: low[8], rotated right by v[rotation], gives
// the bits of mask, and high[8], shifted left by v[shift], gives the others.
// clobber: vTmp[8]
.macro join_planes low, rotation, mask, high, shift
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
	v_alignbit_b32	v[wBytes+\i], v[\low+\i], v[\low+\i], v[\rotation]
	v_lshlrev_b32	v[vTmp+\i], v[\shift], v[\high+\i]
  .endr
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
	v_bfi_b32	v[wBytes+\i], \mask, v[wBytes+\i], v[vTmp+\i]
  .endr
.endm

// Keeps the bits of mask in wBytes, and flips each top bit, which subtracts half of the range.
.macro keep_as_signed mask
	s_mov_b32	s[sTmp], 0x80808080
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
	v_bfi_b32	v[wBytes+\i], v[wBytes+\i], \mask, s[sTmp]
  .endr
.endm

// A field of width bits that stays where it is in its byte needs no shift, only a smaller scale.
// For field number v[field], sets v[mask] to its bits and v[unit] to the f32 worth of bit 0.
.macro setup_field mask, unit, field, width
	v_mul_u32_u24	v[\unit], \width, v[\field]
	v_lshlrev_b32	v[\mask], v[\unit], ((1 << \width) - 1) * 0x01010101
	v_mad_i32_i24	v[\unit], v[\unit], -(1 << 23), 1.0
.endm

.macro keep_field mask, from
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
	v_and_b32	v[wBytes+\i], v[\mask], v[\from+\i]
  .endr
.endm

// v[to] = 32 * (v[part] / 4): the 32 bytes that four groups share, two bits each.
.macro place_of_half to, part
	v_and_b32	v[\to], 4, v[\part]
	v_lshlrev_b32	v[\to], 3, v[\to]
.endm
