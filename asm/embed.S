/* Host assembly: carries the linked GPU code in the library. */
	.section .rodata
	.globl	hrx_gpu_code
	.hidden	hrx_gpu_code
	.balign	8
hrx_gpu_code:
	.incbin	"asm/kernels.co"

	.section .note.GNU-stack, "", %progbits
