// f16 scale; f16 scale of minimums; 12 bytes of 6-bit factors; 32 bytes for each pair of groups,
// the even one in the low nibbles.
#include "asm/lib/format.inc"

.set SIGNED, 0
.set SCALES, 1
.set MINS, 1
.set RAW_VGPRS, 12
.set TMP_VGPRS, 4

.macro format_registers
	vgprs	vNibblesAt			// in the block
	vgprs	vNibbles			// in the row
	vgprs	vNibbleMask
	vgprs	vNibbleUnit			// high nibbles stay in place, so they count 1/16
	vgprs	vFactorBytes			// a selector for byte part % 4 of two words
	vgprs	vTopShift			// groups 4-7 have two bits in those words
	vgprs	vSharedMask			// and four in the third
.endm

.macro format_setup part
	v_and_b32	v[vNibblesAt], 6, v[\part]
	v_lshlrev_b32	v[vNibblesAt], 4, v[vNibblesAt]
	v_and_b32	v[vNibbleUnit], 1, v[\part]
	v_lshlrev_b32	v[vNibbleMask], 2, v[vNibbleUnit]
	v_lshlrev_b32	v[vNibbleMask], v[vNibbleMask], LOW_NIBBLES
	v_lshlrev_b32	v[vNibbleUnit], 25, v[vNibbleUnit]
	v_sub_nc_u32	v[vNibbleUnit], 1.0, v[vNibbleUnit]
	v_and_b32	v[vFactorBytes], 3, v[\part]
	v_mul_u32_u24	v[vFactorBytes], 0x00010001, v[vFactorBytes]
	v_or_b32	v[vFactorBytes], 0x0c040c00, v[vFactorBytes]
	v_lshrrev_b32	v[vTopShift], 2, v[\part]
	v_mul_u32_u24	v[vSharedMask], 0x000f000f, v[vTopShift]
	v_lshlrev_b32	v[vTopShift], 1, v[vTopShift]
.endm

.macro format_seek
	v_add_nc_u32	v[vNibbles], v[vBlock], v[vNibblesAt]
.endm

.macro format_load raw, row
	global_load_b128 V4(\raw+8), v[vBlock], S2(\row)
	global_load_b128 V4(\raw), v[vNibbles], S2(\row) offset:16
	global_load_b128 V4(\raw+4), v[vNibbles], S2(\row) offset:32
.endm

.macro format_unpack raw
	// The scale's factor ends in byte 0 of vTmp, and the minimum's in byte 2.
	v_lshrrev_b32	v[vTmp+1], 4, v[\raw+11]
	v_perm_b32	v[vTmp], v[\raw+10], v[\raw+9], v[vFactorBytes]
	v_perm_b32	v[vTmp+1], v[vTmp+1], v[\raw+11], v[vFactorBytes]
	v_lshrrev_b32	v[vTmp], v[vTopShift], v[vTmp]
	v_bfi_b32	v[vTmp], v[vSharedMask], v[vTmp+1], v[vTmp]
	v_and_b32	v[vTmp], 0x003f003f, v[vTmp]
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
	v_and_b32	v[wBytes+\i], v[vNibbleMask], v[\raw+\i]
  .endr
	v_cvt_f32_ubyte0 v[wScale], v[vTmp]
	v_cvt_f32_ubyte2 v[wMin], v[vTmp]
	v_mul_f32	v[wScale], v[wScale], v[vNibbleUnit]
	times_half	wMin, \raw+8, 1, -v[wMin]
	times_half	wScale, \raw+8, 0, v[wScale]
.endm

#include "asm/skeletons.inc"
