// 128 bytes of low nibbles; 64 of high pairs of bits; 16 signed scales; f16 scale.
// The six bits go to the top of a byte, where flipping the highest subtracts the 32.
#include "asm/lib/format.inc"

.set SIGNED, 1
.set SCALES, 2
.set MINS, 0
.set RAW_VGPRS, 18
.set TMP_VGPRS, 8

.macro format_registers
	vgprs	vPlaces, 3			// of low bits, high bits and scales, in the block
	vgprs	vAddresses, 3			// and in the row
	vgprs	vLowRotation
	vgprs	vHighShift
	sgprs	sTopBits
	sgprs	sQuarter
.endm

.macro format_setup part
	v_lshlrev_b32	v[vPlaces+2], 1, v[\part]
	v_and_b32	v[vPlaces+1], 4, v[\part]
	v_lshlrev_b32	v[vPlaces+1], 3, v[vPlaces+1]
	v_and_b32	v[vPlaces], 1, v[\part]
	v_lshlrev_b32	v[vPlaces], 5, v[vPlaces]
	v_lshl_add_u32	v[vPlaces], v[vPlaces+1], 1, v[vPlaces]
	v_and_b32	v[vLowRotation], 4, v[vPlaces+2]
	v_add_nc_u32	v[vLowRotation], -2, v[vLowRotation]
	v_bfi_b32	v[vHighShift], v[vPlaces+2], 0, 6
	s_mov_b32	s[sTopBits], 0x80808080
	s_mov_b32	s[sQuarter], 0.25
.endm

.macro format_seek
  .irp i, 0, 1, 2
	v_add_nc_u32	v[vAddresses+\i], v[vBlock], v[vPlaces+\i]
  .endr
.endm

.macro format_load raw, row
	global_load_b128 V4(\raw), v[vAddresses], S2(\row)
	global_load_b128 V4(\raw+4), v[vAddresses], S2(\row) offset:16
	global_load_b128 V4(\raw+8), v[vAddresses+1], S2(\row) offset:128
	global_load_b128 V4(\raw+12), v[vAddresses+1], S2(\row) offset:144
	global_load_u16	v[\raw+16], v[vAddresses+2], S2(\row) offset:192
	global_load_u16	v[\raw+17], v[vBlock], S2(\row) offset:208
.endm

.macro format_unpack raw
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
	v_alignbit_b32	v[wBytes+\i], v[\raw+\i], v[\raw+\i], v[vLowRotation]
	v_lshlrev_b32	v[vTmp+\i], v[vHighShift], v[\raw+8+\i]
  .endr
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
	v_bfi_b32	v[wBytes+\i], 0x3c3c3c3c, v[wBytes+\i], v[vTmp+\i]
  .endr
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7		// clears bits 0-1 and flips bit 7
	v_bfi_b32	v[wBytes+\i], v[wBytes+\i], 0x7c7c7c7c, s[sTopBits]
  .endr
	v_bfe_i32	v[wScale], v[\raw+16], 0, 8
	v_bfe_i32	v[wScale2], v[\raw+16], 8, 8
	times_half	vTmp, \raw+17, 0, s[sQuarter]
  .irp scale, wScale, wScale2
	v_cvt_f32_i32	v[\scale], v[\scale]
	v_mul_f32	v[\scale], v[\scale], v[vTmp]
  .endr
.endm

#include "asm/skeletons.inc"
