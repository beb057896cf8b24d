// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Offline boards. A board lists the PMUs of a usual machine, and patterns match only those. The
 * other PMUs that a machine with its chip can have are unlisted: only a full name or alias finds one.
 */
#include <stdio.h>

#include "internal.h"

#define NAME_SIZE 128

struct board {
	const struct cspmu_chip *chip;
	struct cspmu_product product;
};

/* Each chip's own board comes before every product. Gives no chip past the last. */
static struct board board_at(size_t index)
{
	const struct cspmu_chip *const *chip;

	for (chip = cspmu_chips; *chip; chip++)
		if ((*chip)->board && !index--)
			return (struct board){
				*chip, { .board = (*chip)->board, .sockets = (*chip)->sockets }
			};
	for (chip = cspmu_chips; *chip; chip++)
		for (const struct cspmu_product *p = (*chip)->products; p && p->board; p++)
			if (!index--)
				return (struct board){ *chip, *p };
	return (struct board){};
}

const char *cspmu_board_name(size_t index)
{
	return board_at(index).product.board;
}

static struct board find_board(struct context *context, const char *text)
{
	struct substring name = cspmu__trim(substring_of(text));

	for (size_t i = 0; cspmu_board_name(i); i++)
		if (cspmu__equal(name, cspmu_board_name(i)))
			return board_at(i);
	cspmu__fail(context, NOWHERE, CSPMU_ERROR_NO_PMU, "there is no board \"%.*s\"; there are",
		    SHOWN(name));
	for (size_t i = 0; cspmu_board_name(i); i++)
		cspmu__append(context->error, "%s %s", i ? "," : "", cspmu_board_name(i));
	return (struct board){};
}

static int add(struct context *context, struct cspmu_set *set, const char *name,
	       uint32_t identifier, int socket)
{
	return cspmu__add_offline(context, set, name, identifier, socket) ? 0 : -1;
}

static int add_by_index(struct context *context, struct cspmu_set *set, const struct board *board,
			const struct cspmu_model *model)
{
	unsigned int listed = model->board_count;
	unsigned int most = model->most_per_socket * board->chip->most_sockets;
	char name[NAME_SIZE];

	for (unsigned int i = 0; i < listed || i < most; i++) {
		snprintf(name, sizeof(name), "%s_%u", model->name, i);
		/* An unlisted PMU's socket depends on how many the machine has. */
		if (i < listed ? add(context, set, name, model->pmiidr,
				     i * board->product.sockets / listed) :
				 add(context, set->unlisted, name, model->pmiidr, -1))
			return -1;
	}
	return 0;
}

static int add_by_socket(struct context *context, struct cspmu_set *set, const struct board *board,
			 const struct cspmu_model *model)
{
	char name[NAME_SIZE];

	for (unsigned int i = 0; i < model->board_count * board->chip->most_sockets; i++) {
		unsigned int socket = i / model->board_count;

		if (model->naming == CSPMU_NAMING_ROOT_COMPLEX)
			snprintf(name, sizeof(name), "%s_%u_rc_%u", model->name, socket,
				 i % model->board_count);
		else
			snprintf(name, sizeof(name), "%s_%u", model->name, socket);
		if (add(context, socket < board->product.sockets ? set : set->unlisted, name,
			model->pmiidr, socket))
			return -1;
	}
	return 0;
}

static int add_companion(struct context *context, struct cspmu_set *set, const struct board *board,
			 const struct cspmu_companion *companion)
{
	char name[NAME_SIZE];

	for (unsigned int socket = 0; socket < board->chip->most_sockets; socket++) {
		bool listed = board->product.with_companions && socket < board->product.sockets;

		snprintf(name, sizeof(name), "%s_%u", companion->name, socket);
		if (add(context, listed ? set : set->unlisted, name, 0, socket))
			return -1;
	}
	return 0;
}

static int fill(struct context *context, struct cspmu_set *set, const struct board *board)
{
	if (set)
		set->unlisted = cspmu_set_new();
	if (!set || !set->unlisted)
		return cspmu__fail_memory(context);
	for (const struct cspmu_model *model = board->chip->models; model->name; model++)
		if (model->naming == CSPMU_NAMING_INDEX ? add_by_index(context, set, board, model) :
							  add_by_socket(context, set, board, model))
			return -1;
	for (const struct cspmu_companion *c = board->chip->companions; c && c->name; c++)
		if (add_companion(context, set, board, c))
			return -1;
	return 0;
}

struct cspmu_set *cspmu_set_open_board(const char *name, struct cspmu_error *error)
{
	struct context context = { .error = error };
	struct board board = find_board(&context, name);
	struct cspmu_set *set;

	if (!board.chip)
		return NULL;
	set = cspmu_set_new();
	if (!fill(&context, set, &board))
		return set;
	cspmu_set_free(set);
	return NULL;
}
