#include "asm/lib/kernel.inc"
#include "asm/lib/lanes.inc"
#include "asm/activations.h"
#include "asm/lib/tiles.inc"

// Points activations.from at this group's token, and activations.to at its batch.
.macro find_token
	s_address_wide	activations.from, activations.from, sGroupY, activations.from_token_bytes
	s_address_wide	activations.from, activations.from, sGroupZ, activations.from_batch_bytes
	s_address_wide	activations.to, activations.to, sGroupZ, activations.to_batch_bytes
.endm

// A lane takes four values.
registers activations
vgprs	vValues, 4
vgprs	vSpare, 5
vgprs	vIndex

kernel quantize_activations
	load_args	activations
	v_lshl_add_u32	v[vIndex], s[sGroupX], 8, v[vThread]
	v_lshlrev_b32	v[vIndex], 2, v[vIndex]
	v_lshlrev_b32	v[vSpare], 2, v[vIndex]
	s_waitcnt	lgkmcnt(0)
	find_token
	v_cmpx_gt_u32	s[activations.values], v[vIndex]
	global_load_b128 V4(vValues), v[vSpare], S2(activations.from)
	s_address	activations.to, activations.to, sGroupY, activations.to_step_bytes
	s_waitcnt	vmcnt(0)
	store_tile_groups vValues, 4, vIndex, activations.to, vSpare
	s_endpgm
end_kernel quantize_activations

// A lane takes eight values at a time, in two passes: the largest magnitude, then the copy.
registers activations
vgprs	vValues, 8
vgprs	vHalves, 4
vgprs	vSpare, 2
vgprs	vLargest
vgprs	vOffset
vgprs	vPlace
sgprs	sTokenBytes
sgprs	sPlace			// the token's, among the packed ones
.set vScale, vLargest
.set WAVES, ACTIVATION_THREADS / WAVE

// Runs body on each piece of the token: vValues holds the eight values at byte vOffset.
// clobber: vValues, vOffset
.macro for_each_piece body:vararg
	v_lshlrev_b32	v[vOffset], 5, v[vThread]
.Lnext\@:
	v_cmpx_gt_u32	s[sTokenBytes], v[vOffset]
	s_cbranch_execz	.Ldone\@
	global_load_b128 V4(vValues), v[vOffset], S2(activations.from)
	global_load_b128 V4(vValues+4), v[vOffset], S2(activations.from) offset:16
	s_waitcnt	vmcnt(0)
	\body
	v_add_nc_u32	v[vOffset], 32 * ACTIVATION_THREADS, v[vOffset]
	s_branch	.Lnext\@
.Ldone\@:
	s_mov_b32	exec_lo, -1
.endm

.macro round_to_bf16
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
	v_mul_f32	v[vValues+\i], v[vValues+\i], v[vScale]
	v_bfe_u32	v[vSpare], v[vValues+\i], 16, 1		// ties go to even
	v_add3_u32	v[vSpare], v[vValues+\i], v[vSpare], 0x7fff
	v_cmp_o_f32	vcc_lo, v[vValues+\i], v[vValues+\i]
	v_cndmask_b32	v[vValues+\i], -1, v[vSpare], vcc_lo
  .endr
  .irp i, 0, 1, 2, 3
	v_perm_b32	v[vHalves+\i], v[vValues+2*\i+1], v[vValues+2*\i], 0x07060302
  .endr
.endm

.macro store_halves
	s_cmp_eq_u32	s[activations.as_bf16], 0
	s_cbranch_scc1	.Lf16\@
	round_to_bf16
	s_branch	.Lstore\@
.Lf16\@:
  .irp i, 0, 1, 2, 3
	v_fma_mixlo_f16	v[vHalves+\i], v[vValues+2*\i], v[vScale], 0
	v_fma_mixhi_f16	v[vHalves+\i], v[vValues+2*\i+1], v[vScale], 0
  .endr
.Lstore\@:
	v_lshrrev_b32	v[vSpare], 6, v[vOffset]
	v_mad_u32_u24	v[vSpare], v[vSpare], FRAGMENT_BYTES, v[vPlace]
	global_store_b128 v[vSpare], V4(vHalves), S2(activations.to)
.endm

kernel pack_activations
	load_args	activations
	v_mov_b32	v[vLargest], 0
	s_waitcnt	lgkmcnt(0)
	find_token
	s_mov_b32	s[sPlace], s[sGroupY]
	s_cmp_eq_u64	S2(activations.places), 0
	s_cbranch_scc1	.Lplaced
	s_mul_i32	s[sTmp], s[sGroupZ], s[activations.tokens]
	s_add_u32	s[sTmp], s[sTmp], s[sGroupY]
	s_lshl_b32	s[sTmp], s[sTmp], 2
	s_load_b32	s[sPlace], S2(activations.places), s[sTmp]
.Lplaced:
	s_lshl_b32	s[sTokenBytes], s[activations.values], 2
	for_each_piece	raise_to_magnitudes vLargest, vValues, 8, vSpare

	reduce_lanes	v_max_u32, vLargest, vSpare, 1, 2, 4, 8, 16
	v_lshlrev_b32	v[vSpare], 2, v[vThread]
	ds_store_b32	v[vSpare], v[vLargest]
	lds_barrier
	v_and_b32	v[vSpare], WAVES - 1, v[vThread]
	v_mul_u32_u24	v[vSpare], 4 * (WAVE + 1), v[vSpare]	// one word of each wave, in its own bank
	ds_load_b32	v[vLargest], v[vSpare]
	s_waitcnt	lgkmcnt(0)
	reduce_lanes	v_max_u32, vLargest, vSpare, 1, 2, 4

	// The scale brings the largest value to [2^14, 2^15).  It and its inverse stay normal.
	v_lshrrev_b32	v[vLargest], 23, v[vLargest]
	v_med3_u32	v[vLargest], v[vLargest], 15, 254
	v_subrev_nc_u32	v[vSpare], 14, v[vLargest]
	v_lshlrev_b32	v[vSpare], 23, v[vSpare]
	v_sub_nc_u32	v[vScale], 254 << 23, v[vSpare]
	s_address_wide	activations.unscales, activations.unscales, sGroupZ, activations.to_batch_bytes
	v_lshlrev_b32	v[vSpare+1], 2, s[sPlace]
	v_cmpx_eq_u32	0, v[vThread]
	global_store_b32 v[vSpare+1], v[vSpare], S2(activations.unscales)
	s_mov_b32	exec_lo, -1

	s_lshr_b32	s[sTmp+2], s[sPlace], 4
	s_address	activations.to, activations.to, sTmp+2, activations.to_step_bytes
	s_and_b32	s[sTmp], s[sPlace], FRAGMENT_TOKENS - 1
	s_lshl_b32	s[sTmp], s[sTmp], 4
	v_and_b32	v[vPlace], 1, v[vThread]
	v_mad_u32_u24	v[vPlace], v[vPlace], FRAGMENT_BYTES / 2, s[sTmp]
	for_each_piece	store_halves
	s_endpgm
end_kernel pack_activations, 4*ACTIVATION_THREADS
