// f16 scale; for each group, four grid entries and a word of 4 x 7 signs and a 4-bit scale.
#include "asm/lib/format.inc"

.set SIGNED, 1
.set SCALES, 1
.set MINS, 0
.set RAW_VGPRS, 3
.set TMP_VGPRS, 16

.macro format_registers
	vgprs	vPlace				// of the group, in the block
	vgprs	vAddress			// and in the row
.endm

.macro format_setup part
	v_lshlrev_b32	v[vPlace], 3, v[\part]
.endm

.macro format_seek
	v_add_nc_u32	v[vAddress], v[vBlock], v[vPlace]
.endm

.macro format_load raw, row
	global_load_b64	V2(\raw), v[vAddress], S2(\row) offset:2
	global_load_u16	v[\raw+2], v[vBlock], S2(\row)
.endm

.macro format_unpack raw
  .irp i, 0, 1, 2, 3
	v_dot4_u32_u8	v[wBytes+2*\i], v[\raw], 8 << (8 * \i), s[sCodebook]	// byte i times 8
	v_bfe_u32	v[vTmp+4*\i], v[\raw+1], 7 * \i, 7
	v_lshl_add_u32	v[vTmp+4*\i], v[vTmp+4*\i], 4, s[sCodebook]
	ds_load_b64	V2(wBytes+2*\i), v[wBytes+2*\i] offset:SIGNED_GRID_OFFSET
	ds_load_b128	V4(vTmp+4*\i), v[vTmp+4*\i]
  .endr
	v_lshrrev_b32	v[wScale], 28, v[\raw+1]
	v_cvt_f32_u32	v[wScale], v[wScale]
	v_add_f32	v[wScale], 0.5, v[wScale]
	v_mul_f32	v[wScale], 0.25, v[wScale]
	times_half	wScale, \raw+2, 0, v[wScale]
	s_waitcnt	lgkmcnt(0)
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
	v_xad_u32	v[wBytes+\i], v[wBytes+\i], v[vTmp+\i/2*4+\i%2], v[vTmp+\i/2*4+\i%2+2]
  .endr
.endm

#include "asm/skeletons.inc"
