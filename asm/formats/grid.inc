// For the formats that look up vectors of weights in LDS; formats/codebooks.h has the layout.

// Issues the look-up of entry number entry of the group, of words words, into wBytes.  Its index
// is byte entry of indices[], under high_bits more from bit high_first of v[high].
// clobber: wScale
.macro look_up_entry entry, words, indices, high=0, high_first=0, high_bits=0
	.set to, wBytes + \words * (\entry)
	v_dot4_u32_u8	v[to], v[\indices+(\entry)/4], (4 * \words) << ((\entry) % 4 * 8), s[sCodebook]
  .if \high_bits
	v_bfe_u32	v[wScale], v[\high], \high_first, \high_bits
	v_lshl_add_u32	v[to], v[wScale], 9 + \words, v[to]
  .endif
  .if \words == 2
	ds_load_b64	V2(to), v[to] offset:GRID_OFFSET
  .else
	ds_load_b32	v[to], v[to] offset:GRID_OFFSET
  .endif
.endm

// Issues the look-up of the signs of eight weights, from the bits of v[from] at first.
// out: vTmp[4 * octet], four registers
.macro look_up_signs octet, from, first
	.set to, vTmp + 4 * \octet
  .if GRID_OFFSET == SIGN_TABLE_BYTES(8)
	v_dot4_u32_u8	v[to], v[\from], SIGN_ENTRY_BYTES << (\first), s[sCodebook]
  .else
	v_bfe_u32	v[to], v[\from], \first, 7
	v_mad_u32_u24	v[to], v[to], SIGN_ENTRY_BYTES, s[sCodebook]
  .endif
	ds_load_b128	V4(to), v[to]
.endm

.macro apply_signs
	s_waitcnt	lgkmcnt(0)
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
	v_xad_u32	v[wBytes+\i], v[wBytes+\i], v[vTmp+\i/2*4+\i%2], v[vTmp+\i/2*4+\i%2+2]
  .endr
.endm

// v[to] = (2n + 1) * unit * the f16 in v[half], where n is width bits of v[from] at first.
// unit is 2^unit_log2, and first an operand.
.macro odd_scale to, from, first, width, unit_log2, half
	v_bfe_u32	v[\to], v[\from], \first, \width
	v_cvt_f32_u32	v[\to], v[\to]
  .if \unit_log2 == 0
	v_fma_f32	v[\to], v[\to], 2.0, 1.0
  .else
	v_add_f32	v[\to], 0.5, v[\to]
	v_mul_f32	v[\to], (128 + \unit_log2) << 23, v[\to]
  .endif
	times_half	\to, \half, 0, v[\to]
.endm
