// SPDX-License-Identifier: GPL-2.0-only
// arm64 functions with the usual kinds of frame.

	.macro	function name
	.globl	\name
	.type	\name, %function
\name:
	.cfi_startproc
	.endm

	.macro	done name
	.cfi_endproc
	.size	\name, . - \name
	.endm

	function _start
	.cfi_undefined x30
	bl	outer
	done	_start

	// It signs its return address, and finds its frame through x29.
	function outer
	hint	#25
	.cfi_negate_ra_state
	stp	x29, x30, [sp, #-32]!
	mov	x29, sp
	.cfi_def_cfa x29, 32
	.cfi_offset x29, -32
	.cfi_offset x30, -24
	sub	sp, sp, x0
	bl	middle
	nop
	done	outer

	// It has no frame pointer, and its call is its last instruction.
	function middle
	str	x30, [sp, #-48]!
	.cfi_def_cfa_offset 48
	.cfi_offset x30, -48
	bl	leaf
	done	middle

	function bystander
	ret
	done	bystander

	function leaf
	ret
	done	leaf
