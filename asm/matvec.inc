// The matvec kernel: it finds its segment and rows, calls the segment's row loop, and stores.
//
// A row loop is a subroutine with the same registers in every format.
// in:      sRow[2 * MATVEC_ROWS] and sX[2 * TOKENS], addresses; matvec.values; sCodebook; vLane
// out:     vAcc[MATVEC_ROWS * token + row], each lane's share of the product
// clobber: sTmp, SCC, VCC, and the registers after vAcc and sCodebook.  It returns to sReturn.

#include "asm/matvec.h"
.if QUANTIZED
#include "asm/rows_quantized.inc"
.else
#include "asm/rows_float.inc"
.endif

.macro matvec_registers
	registers matvec
	vgprs	vLane
	vgprs	vAcc, MATVEC_ROWS * TOKENS, 2
	sgprs	sRow, 2 * MATVEC_ROWS, 2
	sgprs	sX, 2 * TOKENS, 2
	sgprs	sReturn, 2, 2
	sgprs	sFirstRow
	sgprs	sRowStep
	sgprs	sCodebook
	.set vSpare, next_vgpr		// between calls; every row loop has at least six
.endm

// Loads the arguments of this group's segment, and makes sGroupX count from its start.
.macro find_segment
.Lload\@:
	load_args	matvec
	s_waitcnt	lgkmcnt(0)
	s_cmp_lt_u32	s[sGroupX], s[matvec.groups]
	s_cbranch_scc1	.Lfound\@
	s_sub_u32	s[sGroupX], s[sGroupX], s[matvec.groups]
	s_add_u32	s[sArgs], s[sArgs], 4 * matvec.words
	s_addc_u32	s[sArgs+1], s[sArgs+1], 0
	s_branch	.Lload\@
.Lfound\@:
.endm

// Moves the arguments on to this group's batch and tokens, and sets sX.  A token that is not
// there repeats the last one.
.macro find_tokens
	s_or_b32	s[sTmp], s[sGroupY], s[sGroupZ]
	s_cbranch_scc0	.Lfirst\@
	s_divide	sTmp+2, sGroupZ, matvec.sharing_reciprocal
	s_address_wide	matvec.weights, matvec.weights, sTmp+2, matvec.weights_batch_bytes
	s_address_wide	matvec.x, matvec.x, sGroupZ, matvec.x_batch_bytes
	s_address_wide	matvec.out, matvec.out, sGroupZ, matvec.out_batch_bytes
	s_mul_i32	s[sTmp+2], s[sGroupY], TOKENS
	s_address	matvec.x, matvec.x, sTmp+2, matvec.x_token_bytes
	s_address	matvec.out, matvec.out, sTmp+2, matvec.out_token_bytes
	s_sub_u32	s[matvec.tokens], s[matvec.tokens], s[sTmp+2]
.Lfirst\@:
	s_mov_b64	S2(sX), S2(matvec.x)
	.set token, 1
  .rept TOKENS - 1
	s_cmp_gt_u32	s[matvec.tokens], token
	s_cselect_b32	s[sTmp], s[matvec.x_token_bytes], 0
	s_add_u32	s[sX+2*token], s[sX+2*token-2], s[sTmp]
	s_addc_u32	s[sX+2*token+1], s[sX+2*token-1], 0
	.set token, token + 1
  .endr
.endm

// Sets sRow from sFirstRow.  A row that is not there repeats the last one.
.macro find_rows
	s_address	sRow, matvec.weights, sFirstRow, matvec.row_bytes
	s_sub_u32	s[sTmp+1], s[matvec.rows], s[sFirstRow]
  .irp row, 1, 2, 3
	s_cmp_gt_u32	s[sTmp+1], \row
	s_cselect_b32	s[sTmp], s[matvec.row_bytes], 0
	s_add_u32	s[sRow+2*\row], s[sRow+2*\row-2], s[sTmp]
	s_addc_u32	s[sRow+2*\row+1], s[sRow+2*\row-1], 0
  .endr
.endm

// Stores v[vAcc], in which lane MATVEC_ROWS * token + row has that product.
.macro store_products
	v_and_or_b32	v[vSpare], v[vLane], MATVEC_ROWS - 1, s[sFirstRow]
	v_lshrrev_b32	v[vSpare+1], 2, v[vLane]
	v_cmpx_gt_u32	s[matvec.rows], v[vSpare]
	v_cmpx_gt_u32	s[matvec.tokens], v[vSpare+1]
	v_lshlrev_b32	v[vSpare], 2, v[vSpare]
  .if TOKENS > 1
	v_mul_lo_u32	v[vSpare+1], v[vSpare+1], s[matvec.out_token_bytes]
	v_add_nc_u32	v[vSpare], v[vSpare], v[vSpare+1]
  .endif
	global_store_b32 v[vSpare], v[vAcc], S2(matvec.out)
	s_mov_b32	exec_lo, -1
.endm

.macro matvec_kernel name, loop, tokens
	.set TOKENS, \tokens
	matvec_registers
	function	\loop
	row_loop
	end_function	\loop

	kernel		\name
	find_segment
	s_mov_b32	s[sCodebook], 0
	s_cmp_eq_u32	s[matvec.codebook_bytes], 0
	s_cbranch_scc1	.Lstaged\@
	s_mul_i32	s[sTmp], s[matvec.waves], 16 * WAVE
	stage_codebook	matvec.codebook, matvec.codebook_bytes, s[sTmp], vSpare
	lds_barrier
.Lstaged\@:
	find_tokens
	s_min_u32	s[matvec.tokens], s[matvec.tokens], TOKENS
	v_and_b32	v[vLane], WAVE - 1, v[vThread]
	wave_number	sFirstRow
	s_mul_i32	s[sTmp], s[sGroupX], s[matvec.waves]
	s_add_u32	s[sFirstRow], s[sFirstRow], s[sTmp]
	s_mul_i32	s[sFirstRow], s[sFirstRow], MATVEC_ROWS
	s_mul_i32	s[sRowStep], s[matvec.groups], s[matvec.waves]
	s_cmp_lt_u32	s[sFirstRow], s[matvec.rows]
	s_cbranch_scc0	.Ldone\@
.Lrows\@:
	find_rows
	s_swappc_b64	S2(sReturn), S2(matvec.row_loop)
	sum_transposed	vAcc, MATVEC_ROWS*TOKENS, vLane, vSpare
	store_products
	s_lshl2_add_u32	s[sFirstRow], s[sRowStep], s[sFirstRow]
	s_cmp_lt_u32	s[sFirstRow], s[matvec.rows]
	s_cbranch_scc1	.Lrows\@
.Ldone\@:
	s_endpgm
	end_kernel	\name
.endm
