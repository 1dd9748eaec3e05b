// The row loop of a quantized format; asm/matvec_registers.inc has its contract.
//
// In a step each lane takes one group of each row, so a wave's loads are contiguous.  The groups
// are unpacked at once, which frees their registers for the next step's loads while the tokens
// are multiplied.  Lanes past the end of a row read its last block again, and do not multiply.

// Dual issue needs operands from different banks (register number mod 4), hence the alignments.
.macro row_loop_registers
	.set RECORD_VGPRS, 1 + MINS
	vgprs	vBlock
	vgprs	vTile				// the lane's offset in the activations
	vgprs	vSums, 8, 4			// for rows 0-1 and 2-3: two sums, and two more
	.set vTmp, vSums
  .if TMP_VGPRS > 8
	vgprs	vMoreTmp, TMP_VGPRS - 8
  .endif
	vgprs	vFactors, 8, 4			// for rows 0-1 and 2-3: two scales, two of wMin or wScale2
  .if MINS && SCALES == 2
	vgprs	vMoreFactors, 4 * MINS
  .endif
	vgprs	vBytes, 8 * MATVEC_ROWS
	vgprs	vRaw, RAW_VGPRS * MATVEC_ROWS
	vgprs	vX, 8 * TOKENS
	vgprs	vRecords, RECORD_VGPRS * TOKENS
	.set sLastBlock, sTmp + 1
	.set sValuesLeft, sTmp + 2
	.set sIdleLanes, sTmp + 3		// in the last step, modulo 32
	group_registers
.endm

// Names the results of format_unpack for a row.  The next row's factors follow its own.
.macro select_row row
	.set wBytes, vBytes + 8 * \row
	.set wScale, vFactors + \row / 2 * 4 + \row % 2
	.set wMin, wScale + 2
	.set wScale2, wScale + 2
  .if MINS && SCALES == 2
	.set wScale2, vMoreFactors + \row
	.set wMin2, vMoreFactors + 4 + \row
  .endif
.endm

.macro load_weights
  .irp row, 0, 1, 2, 3
	format_load	vRaw+RAW_VGPRS*\row, sRow+2*\row
  .endr
.endm

.set TOKEN_LOADS, 3
.macro load_token token
	.set record, vRecords + RECORD_VGPRS * \token
	global_load_b128 V4(vX+8*\token), v[vTile], S2(sX+2*\token)
	global_load_b128 V4(vX+8*\token+4), v[vTile], S2(sX+2*\token) offset:TILE_PLANE_BYTES
  .if MINS == 0
	global_load_b32	v[record], v[vTile], S2(sX+2*\token) offset:2*TILE_PLANE_BYTES
  .elseif MINS == 1
	global_load_b64	V2(record), v[vTile], S2(sX+2*\token) offset:2*TILE_PLANE_BYTES
  .else
	global_load_b96	V3(record), v[vTile], S2(sX+2*\token) offset:2*TILE_PLANE_BYTES
  .endif
.endm

.macro unpack_rows
  .irp row, 0, 1, 2, 3
	select_row	\row
	format_unpack	vRaw+RAW_VGPRS*\row
    .if MINS == 2
	v_sub_f32	v[wMin], v[wMin], v[wMin2]	// wMin2 will count for the whole group
    .endif
  .endr
.endm

// Sets sum to the register for a row's integer dot product under its first or second scale.
// Without minimums, the first ones must keep out of the bank of the token's scale.
.macro select_sum row, second
	.set sum, 2 * (\second)
  .if MINS == 0 && record % 4 < 2
	.set sum, 2 - sum
  .endif
	.set sum, vSums + sum + (\row) / 2 * 4 + (\row) % 2
.endm

// Adds the scaled sums of rows row and row + 1 to a token's accumulators.
.macro accumulate_pair token, row
	.set acc, vAcc + MATVEC_ROWS * \token + \row
	select_row	\row
	select_sum	\row, 1
	.set other, sum
	select_sum	\row, 0
	v_dual_mul_f32	v[sum], v[sum], v[wScale] :: v_dual_mul_f32 v[sum+1], v[sum+1], v[wScale+1]
  .if SCALES == 2
	v_dual_fmac_f32	v[sum], v[other], v[wScale2] :: v_dual_fmac_f32 v[sum+1], v[other+1], v[wScale2+1]
  .endif
  .if MINS == 0
	v_dual_fmac_f32	v[acc], v[sum], v[record] :: v_dual_fmac_f32 v[acc+1], v[record], v[sum+1]
  .else
	v_dual_fmac_f32	v[acc], v[sum], v[record] :: v_dual_fmac_f32 v[acc+1], v[wMin+1], v[record+MINS]
	v_dual_fmac_f32	v[acc+1], v[sum+1], v[record] :: v_dual_fmac_f32 v[acc], v[wMin], v[record+MINS]
  .endif
  .if MINS == 2
	v_fmac_f32	v[acc], v[wMin2], v[record+1]
	v_fmac_f32	v[acc+1], v[wMin2+1], v[record+1]
  .endif
.endm

.macro multiply_token token
	.set record, vRecords + RECORD_VGPRS * \token
  .irp word, 0, 1, 2, 3, 4, 5, 6, 7
    .irp row, 0, 1, 2, 3			// four chains hide each other's latency
	select_sum	\row, \word*SCALES/8
      .if \word * SCALES % 8
	v_dot4_i32_iu8	v[sum], v[vBytes+8*\row+\word], v[vX+8*\token+\word], v[sum] neg_lo:[SIGNED,1,0]
      .else
	v_dot4_i32_iu8	v[sum], v[vBytes+8*\row+\word], v[vX+8*\token+\word], 0 neg_lo:[SIGNED,1,0]
      .endif
    .endr
  .endr
	.set index, 0
  .rept MATVEC_ROWS * SCALES
	select_sum	index%MATVEC_ROWS, index/MATVEC_ROWS
	v_cvt_f32_i32	v[sum], v[sum]
	.set index, index + 1
  .endr
	accumulate_pair	\token, 0
	accumulate_pair	\token, 2
.endm

.macro for_each_token actions:vararg
	.set each_token, 0
  .rept TOKENS
    .irp action, \actions
	\action		each_token
    .endr
	.set each_token, each_token + 1
  .endr
.endm

.macro row_loop
	row_loop_registers
	s_sub_u32	s[sValuesLeft], s[matvec.values], 1
	s_lshr_b32	s[sLastBlock], s[sValuesLeft], 5
	s_not_b32	s[sIdleLanes], s[sLastBlock]
	v_min_u32	v[vTile], s[sLastBlock], v[vLane]
	seek_group	vTile, 0
	load_weights
	v_lshlrev_b32	v[vTile], 4, v[vLane]
	for_each_token	load_token
  .if BLOCK_GROUPS > 1
	s_lshr_b32	s[sLastBlock], s[sLastBlock], BLOCK_GROUPS_LOG2
  .endif
	s_mul_i32	s[sLastBlock], s[sLastBlock], BLOCK_BYTES
	clear_vgprs	vAcc, MATVEC_ROWS*TOKENS
.Lstep\@:
	s_waitcnt	vmcnt(TOKEN_LOADS * TOKENS)
	unpack_rows
	s_sub_u32	s[sValuesLeft], s[sValuesLeft], TILE_VALUES
	s_waitcnt	vmcnt(0)
	s_cbranch_scc1	.Llast\@
	v_add_nc_u32	v[vBlock], WAVE / BLOCK_GROUPS * BLOCK_BYTES, v[vBlock]
	v_min_u32	v[vBlock], s[sLastBlock], v[vBlock]
	seek_places
	load_weights
	v_add_nc_u32	v[vTile], TILE_BYTES, v[vTile]
	for_each_token	multiply_token, load_token
	s_branch	.Lstep\@
.Llast\@:
	s_lshr_b32	exec_lo, -1, s[sIdleLanes]
	for_each_token	multiply_token
	s_mov_b32	exec_lo, -1
	s_setpc_b64	S2(sReturn)
.endm
