// The 16 bytes that start a block of Q4_K and Q5_K: f16 scale, f16 scale of minimums, and a 6-bit
// factor of each for every group.  Words 1 and 2 hold those of groups 0-3 and, above them, the top
// bits of groups 4-7, whose nibbles are in word 3.

.macro factor_registers
	vgprs	vFactorBytes			// a selector for byte part % 4 of two words
	vgprs	vTopShift
	vgprs	vThirdWordMask
.endm

// Also sets vPlace to the 32 bytes of nibbles that a pair of groups shares.
.macro setup_factors part
	v_and_b32	v[vPlace], 6, v[\part]
	v_lshlrev_b32	v[vPlace], 4, v[vPlace]
	v_and_b32	v[vFactorBytes], 3, v[\part]
	v_mul_u32_u24	v[vFactorBytes], 0x00010001, v[vFactorBytes]
	v_or_b32	v[vFactorBytes], 0x0c040c00, v[vFactorBytes]
	v_lshrrev_b32	v[vTopShift], 2, v[\part]
	v_mul_u32_u24	v[vThirdWordMask], 0x000f000f, v[vTopShift]
	v_lshlrev_b32	v[vTopShift], 1, v[vTopShift]
.endm

// Sets wScale and wMin from header[4].
// clobber: vTmp[2]
.macro unpack_factors header
	v_lshrrev_b32	v[vTmp+1], 4, v[\header+3]
	v_perm_b32	v[vTmp], v[\header+2], v[\header+1], v[vFactorBytes]
	v_perm_b32	v[vTmp+1], v[vTmp+1], v[\header+3], v[vFactorBytes]
	v_lshrrev_b32	v[vTmp], v[vTopShift], v[vTmp]
	v_bfi_b32	v[vTmp], v[vThirdWordMask], v[vTmp+1], v[vTmp]
	v_and_b32	v[vTmp], 0x003f003f, v[vTmp]
	v_cvt_f32_ubyte0 v[wScale], v[vTmp]
	v_cvt_f32_ubyte2 v[wMin], v[vTmp]
	times_half	wScale, \header, 0, v[wScale]
	times_half	wMin, \header, 1, -v[wMin]
.endm
