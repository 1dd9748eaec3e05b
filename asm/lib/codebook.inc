// Copies s[bytes] bytes from S2(from) to LDS s[sCodebook].  All the group's threads take part,
// and step, an operand, is 16 times their number.  The caller places the barrier.
// clobber: spare[6]
.macro stage_codebook from, bytes, step, spare
	v_lshlrev_b32	v[\spare+4], 4, v[vThread]
.Lnext\@:
	v_cmpx_gt_u32	s[\bytes], v[\spare+4]
	s_cbranch_execz	.Ldone\@
	global_load_b128 V4(\spare), v[\spare+4], S2(\from)
	v_add_nc_u32	v[\spare+5], s[sCodebook], v[\spare+4]
	v_add_nc_u32	v[\spare+4], \step, v[\spare+4]
	s_waitcnt	vmcnt(0)
	ds_store_b128	v[\spare+5], V4(\spare)
	s_branch	.Lnext\@
.Ldone\@:
	s_mov_b32	exec_lo, -1
.endm
