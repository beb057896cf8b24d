// SPDX-License-Identifier: GPL-2.0-only
/* Copying and merging states, and keeping track of the registers that are spilled to the stack. */
#include <string.h>

#include "types/state.h"

struct known_state *state_new(void)
{
	struct known_state *state = xcalloc(1, sizeof(*state));

	for (size_t i = 0; i < A64_REGISTERS; i++)
		state->registers[i] = content_any(CONTENT_UNKNOWN);
	return state;
}

struct known_state *state_copy(const struct known_state *state)
{
	struct known_state *copy = xreallocarray(NULL, 1, sizeof(*copy));

	*copy = *state;
	copy->spills = NULL;
	if (state->nr_spills) {
		copy->spills = xreallocarray(NULL, state->nr_spills, sizeof(*copy->spills));
		memcpy(copy->spills, state->spills, state->nr_spills * sizeof(*copy->spills));
	}
	return copy;
}

void state_free(struct known_state *state)
{
	if (state)
		free(state->spills);
	free(state);
}

const struct content *state_spill(const struct known_state *state, s64 offset)
{
	for (size_t i = 0; i < state->nr_spills; i++)
		if (state->spills[i].offset == offset)
			return &state->spills[i].content;
	return NULL;
}

static void drop_spill(struct known_state *state, size_t index)
{
	state->spills[index] = state->spills[--state->nr_spills];
}

bool state_merge(struct known_state **merged, const struct known_state *other, bool repeated)
{
	struct known_state *state = *merged;
	bool changed;

	if (!state) {
		*merged = state_copy(other);
		return true;
	}
	changed = other->exposed < state->exposed;
	state->exposed = MIN(state->exposed, other->exposed);
	for (size_t i = 0; i < A64_REGISTERS; i++)
		changed |= content_merge(&state->registers[i], &other->registers[i], repeated);
	for (size_t i = state->nr_spills; i--;) {
		const struct content *content = state_spill(other, state->spills[i].offset);

		changed |= !content || content_merge(&state->spills[i].content, content, repeated);
		if (!content)
			drop_spill(state, i);
	}
	return changed;
}

/* An object reaches upwards from its address, and compilers put spills below the objects. */
void state_forget_exposed(struct known_state *state)
{
	for (size_t i = state->nr_spills; i--;)
		if (state->spills[i].offset >= state->exposed &&
		    state->spills[i].content.kind != CONTENT_DISTANCE)
			drop_spill(state, i);
}

void state_store(struct known_state *state, const struct content *address, s64 size,
		 const struct content *content)
{
	if (!content_is_exact(address, CONTENT_FRAME)) {
		if (address->kind == CONTENT_FRAME)
			state->exposed = MIN(state->exposed, address->offset);
		state_forget_exposed(state);
		return;
	}
	for (size_t i = state->nr_spills; i--;)
		if (state->spills[i].offset < address->offset + size &&
		    address->offset < state->spills[i].offset + POINTER_SIZE)
			drop_spill(state, i);
	if (!content || content->kind == CONTENT_UNKNOWN)
		return;
	state->spills = xreallocarray(state->spills, state->nr_spills + 1, sizeof(*state->spills));
	state->spills[state->nr_spills++] = (struct spill){ address->offset, *content };
}
