// SPDX-License-Identifier: GPL-2.0-only
/* A binary's call frame information, which says where each function keeps its caller's state. */
#include <elfutils/libdw.h>

#include "symbols/dwarf.h"
#include "symbols/internal.h"

struct Dwarf_Frame_s *dso_frame(struct dso *dso, u64 offset)
{
	struct dso_state *state = dso_open(dso);
	u64 address = dso_address(dso, offset);
	Dwarf_Frame *frame;
	Dwarf_CFI *debug;

	if (!state->image || !segment_at(state, offset))
		return NULL;
	if (!state->eh_frame_sought)
		state->eh_frame = dwarf_getcfi_elf(state->image);
	state->eh_frame_sought = true;
	if (state->eh_frame && !dwarf_cfi_addrframe(state->eh_frame, address, &frame))
		return frame;
	/* Code that was compiled without unwind tables has the same in .debug_frame. */
	debug = dwarf_getcfi(dso_dwarf(dso));
	return debug && !dwarf_cfi_addrframe(debug, address, &frame) ? frame : NULL;
}
