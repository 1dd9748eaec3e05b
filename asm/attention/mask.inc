// Reads the mask: ahead, for the steps and cells that no row of the group sees, then step by step.

.set SCAN_TOKENS, 16		// whose mask is in flight at once

// s[sFetched] = the cells, of the 32 from s[sNextCell], that exist and that any row sees.
// clobber: vScores, vSpare, sTmp[6], VCC
.macro scan_step
	.set sRow, sTmp + 2
	.set sLeft, sTmp + 4
	v_and_b32	v[vSpare], WAVE - 1, v[vThread]
	v_add_nc_u32	v[vSpare], s[sNextCell], v[vSpare]
	v_cmpx_gt_u32	s[attention.cells], v[vSpare]
	s_mov_b32	s[sFetched], exec_lo
	s_cbranch_execz	.Ldone\@
	unless_given	attention.mask, .Ldone\@
	v_lshlrev_b32	v[vSpare], 1, v[vSpare]
	s_mov_b32	s[sFetched], 0
	s_mov_b64	S2(sRow), S2(attention.mask)
	s_mov_b32	s[sLeft], s[sLaterTokens]
.Lbatch\@:
	.set token, 0
  .rept SCAN_TOKENS / 2
	v_dual_mov_b32	v[vScores+token], (MASKED) :: v_dual_mov_b32 v[vScores+token+1], MASKED
	.set token, token + 2
  .endr
	.set token, 0
  .rept SCAN_TOKENS
	global_load_u16	v[vScores+token], v[vSpare], S2(sRow)
	s_add_u32	s[sRow], s[sRow], s[attention.mask_token_bytes]
	s_addc_u32	s[sRow+1], s[sRow+1], 0
	s_sub_u32	s[sLeft], s[sLeft], 1
	s_cbranch_scc1	.Lissued\@
	.set token, token + 1
  .endr
.Lissued\@:
	s_waitcnt	vmcnt(0)
  .irp i, 0, 2, 4, 6, 8, 10, 12, 14
	v_xor_b32	v[vScores+\i], MASKED, v[vScores+\i]
	v_xad_u32	v[vScores+\i], v[vScores+\i+1], MASKED, v[vScores+\i]
  .endr
	v_or3_b32	v[vScores], v[vScores], v[vScores+2], v[vScores+4]
	v_or3_b32	v[vScores+6], v[vScores+6], v[vScores+8], v[vScores+10]
	v_or3_b32	v[vScores], v[vScores], v[vScores+12], v[vScores+14]
	v_or_b32	v[vScores], v[vScores], v[vScores+6]
	v_cmp_ne_u32	vcc_lo, 0, v[vScores]
	s_or_b32	s[sFetched], s[sFetched], vcc_lo
	s_cmp_eq_u32	s[sFetched], exec_lo		// in a causal prompt, mostly at once
	s_cbranch_scc1	.Ldone\@
	s_cmp_ge_i32	s[sLeft], 0
	s_cbranch_scc1	.Lbatch\@
.Ldone\@:
	s_mov_b32	exec_lo, -1
.endm

// Sets vVisible and sLive for the chunk at sChunkCell.  The last wave takes the first step, while
// the first waves are busy with their queries.
.macro scan_mask
	s_sub_u32	s[sStep], WAVES - 1, s[sWave]
.Lnext\@:
	s_mul_i32	s[sNextCell], s[sStep], s[sStepCells]
	s_add_u32	s[sNextCell], s[sNextCell], s[sChunkCell]
	scan_step
	v_lshlrev_b32	v[vSpare], 2, s[sStep]
	v_mov_b32	v[vSpare+1], s[sFetched]
	v_mov_b32	v[vSpare+2], 0
	s_mov_b32	exec_lo, 1
	ds_store_2addr_b32 v[vSpare], v[vSpare+1], v[vSpare+2] offset0:LDS_VISIBLE/4 offset1:LDS_SPOILT/4
	s_mov_b32	exec_lo, -1
	s_add_u32	s[sStep], s[sStep], WAVES
	s_cmp_lt_u32	s[sStep], CHUNK_STEPS
	s_cbranch_scc1	.Lnext\@
	v_and_b32	v[vSpare], WAVE - 1, v[vThread]
	v_lshlrev_b32	v[vSpare], 2, v[vSpare]
	lds_barrier
	ds_load_b32	v[vVisible], v[vSpare] offset:LDS_VISIBLE
	s_waitcnt	lgkmcnt(0)
	v_cmp_ne_u32	s[sLive], 0, v[vVisible]
.endm

// Takes sNextStep out of sLive, and sets sNextCell.
.macro choose_next_step
	s_ctz_i32_b32	s[sNextStep], s[sLive]
	s_bitset0_b32	s[sLive], s[sNextStep]
	s_mul_i32	s[sNextCell], s[sNextStep], s[sStepCells]
	s_add_u32	s[sNextCell], s[sNextCell], s[sChunkCell]
.endm

// Starts to load vMask for the next step, if there is one.  Without a mask it stays zero.
// clobber: vWork, vSpare
.macro load_next_mask
	s_cmp_lt_i32	s[sNextStep], 0
	s_cbranch_scc1	.Ldone\@
	v_lshl_add_u32	v[vSpare], s[sNextCell], 1, v[vMaskOffset]
	s_sub_u32	s[sTmp], s[attention.cells], s[sNextCell]
	s_cmp_lt_u32	s[sTmp], STEP
	s_cbranch_scc1	.Lshort\@
	unless_given	attention.mask, .Ldone\@
	global_load_b128 V4(vMask), v[vSpare], S2(attention.mask)
	global_load_b128 V4(vMask+4), v[vSpare], S2(attention.mask) offset:32
	s_branch	.Ldone\@
.Lshort\@:
	load_short_mask
.Ldone\@:
.endm

// The same for the cache's last s[sTmp] cells, one by one; those past its end are masked.
.macro load_short_mask
	v_bfe_u32	v[vSpare+1], v[vThread], 4, 1
	v_mad_i32_i24	v[vSpare+1], v[vSpare+1], -8, s[sTmp]	// the cells from this half's first
	s_cmp_eq_u64	S2(attention.mask), 0
	s_cselect_b32	s[sTmp], 0, -1
	.set r, 0
  .rept 16
	v_cmp_lt_i32	vcc_lo, r / 8 * 16 + r % 8, v[vSpare+1]
	v_cndmask_b32	v[vWork+r], MASKED, 0, vcc_lo
	s_and_b32	exec_lo, vcc_lo, s[sTmp]
	global_load_u16	v[vWork+r], v[vSpare], S2(attention.mask) offset:r/8*32+r%8*2
	s_mov_b32	exec_lo, -1
	.set r, r + 1
  .endr
	s_waitcnt	vmcnt(0)
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
	v_lshl_or_b32	v[vMask+\i], v[vWork+2*\i+1], 16, v[vWork+2*\i]
  .endr
.endm
