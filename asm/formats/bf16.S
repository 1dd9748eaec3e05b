// The upper half of an f32.
#include "asm/lib/format.inc"

.set RAW_VGPRS, 4
.set IS_BF16, 1

.macro format_load_one to, offset, row
	global_load_u16	v[\to], v[\offset], S2(\row)
.endm

.macro format_widen to, raw, i
  .if \i % 2
	v_and_b32	v[\to], 0xffff0000, v[\raw+\i/2]
  .else
	v_lshlrev_b32	v[\to], 16, v[\raw+\i/2]
  .endif
.endm

#include "asm/skeletons.inc"
