// SPDX-License-Identifier: GPL-2.0-only
/* Reading capacities as people type them, and saving those that were measured. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "capacity-file.h"
#include "common/message.h"
#include "common/rate.h"

#define KIND "a capacity file"
#define HEADING "# Socket, and the most that its DRAM can carry. See cspmu-calibrate(1).\n"
#define DIGITS "0123456789"

static const char unknown_word[] = "it has a word that is not known (a remark needs # before it)";

void capacities_add(struct capacities *capacities, const char *name, int socket, uint64_t rate,
		    enum capacity_source source)
{
	*ARRAY_APPEND(capacities->items, capacities->count) =
		(struct capacity){ name, socket, rate, source };
}

const struct capacity *capacities_get(const struct capacities *capacities, const char *name,
				      int socket)
{
	for (size_t i = 0; i < capacities->count; i++) {
		const struct capacity *capacity = &capacities->items[i];

		if (!strcmp(capacity->name, name) &&
		    (capacity->socket == socket || capacity->socket == EVERY_SOCKET))
			return capacity;
	}
	return NULL;
}

void capacities_free(struct capacities *capacities)
{
	free(capacities->items);
	*capacities = (struct capacities){};
}

/**
 * struct capacity_line - what one line says
 * @socket: its socket, or EVERY_SOCKET
 * @link: its link's name, which may lack the closing digit; empty for DRAM
 * @rate: its rate, or 0 if the line is empty or a heading
 */
struct capacity_line {
	int socket;
	char link[16];
	uint64_t rate;
};

/* The next link of any chip that @word names, after the one at *@position. NULL at the end. */
static const char *next_link(const char *word, size_t *position)
{
	size_t length = strlen(word), index = 0;

	for (const struct cspmu_chip *const *chip = cspmu_chips; *chip; chip++) {
		for (const struct cspmu_model *model = (*chip)->models; model->name; model++) {
			const struct cspmu_metric_set *set = model->metrics;

			if (index++ < *position || !set || !set->requester ||
			    !(set->metrics->flags & CSPMU_LINK) ||
			    strncasecmp(set->requester, word, length) ||
			    strspn(set->requester + length, DIGITS) <
				    strlen(set->requester + length))
				continue;
			*position = index;
			return set->requester;
		}
	}
	return NULL;
}

/* Where a digit that stands alone ends, or NULL. */
static const char *after_lone_digit(const char *text)
{
	const char *after = text + 1;

	if (!isdigit((unsigned char)*text))
		return NULL;
	/* A spreadsheet may write 1 as 1.0 or 1.00, whereas 1.000 may be a thousand. */
	TAKE_WORD(&after, ".00", ".0");
	if (!strchr(RATE_SEPARATORS, *after) || rate_take_unit(&(const char *){ after }))
		return NULL;
	return after;
}

/*
 * A single digit before the rate is a socket. "1,200 GB/s" is one number, though, unless the file has
 * shown that it puts commas between its columns.
 */
static bool is_socket(const char *digit, const char *after, bool comma_columns)
{
	bool within_number = digit[1] == ',' && isdigit((unsigned char)digit[2]) && *digit != '0';

	return *after && (!within_number || comma_columns);
}

/* Step over a word that may stand before or after the rate. Returns false for any other. */
static bool take_word(const char **text, struct capacity_line *line)
{
	size_t length = strcspn(*text, RATE_SEPARATORS), position = 0;

	if (TAKE_WORD(text, "sockets", "socket", "all", "*", "dram_total", "dram", "memory",
		      "capacity", "bandwidth", "rate", "link", "name", "_"))
		return true;
	if (*line->link || length >= sizeof(line->link))
		return false;
	memcpy(line->link, *text, length);
	*text += length;
	return next_link(line->link, &position);
}

/* Returns NULL, or what is wrong. */
static const char *parse_line(const char *start, bool *comma_columns, struct capacity_line *line)
{
	char *copy = settings_line(start);
	const char *text = copy, *fault = NULL;

	*line = (struct capacity_line){ .socket = EVERY_SOCKET };
	while (!fault && *(text += strspn(text, RATE_SEPARATORS))) {
		const char *after_socket = line->socket < 0 ? after_lone_digit(text) : NULL;

		if (!strchr(DIGITS ".-", *text)) {
			fault = take_word(&text, line) ? NULL : unknown_word;
		} else if (after_socket &&
			   (line->rate || is_socket(text, after_socket, *comma_columns))) {
			line->socket = *text - '0';
			text = after_socket;
		} else {
			fault = line->rate ? "something follows the rate" :
					     rate_take(&text, &line->rate);
		}
	}
	if (!fault && !line->rate && (line->socket >= 0 || *line->link))
		fault = "it has no rate";
	*comma_columns |= strchr(copy, ',') && (!line->rate || !strncmp(copy, "0,", 2));
	free(copy);
	return fault;
}

static const char *add_figure(struct capacities *file, const char *name,
			      const struct capacity_line *line, enum capacity_source source)
{
	for (size_t i = 0; i < file->count; i++) {
		const struct capacity *other = &file->items[i];

		if (!strcmp(other->name, name) && other->socket == line->socket &&
		    other->rate != line->rate)
			return "an earlier line gives this another rate";
	}
	capacities_add(file, name, line->socket, line->rate, source);
	return NULL;
}

/* Whether a line may have been meant to give a rate, however it is misspelt. */
static bool mentions_rate(const char *start)
{
	char *line = settings_line(start);
	const char *digit = strpbrk(line, DIGITS);
	bool found = digit && strcasestr(digit, "/s");
	uint64_t rate;

	for (; digit && !found; digit = strpbrk(digit + strspn(digit, DIGITS), DIGITS))
		found = !rate_take(&(const char *){ digit }, &rate);
	free(line);
	return found;
}

static int refuse_line(const char *path, size_t number, const char *text, const char *fault)
{
	return fail(
		"%s:%zu: cannot use \"%.*s\": %s; a line is \"384GB/s\" for every socket, or \"1 384GB/s\" for one",
		path, number, (int)MIN(strcspn(text, "\r\n"), 60), text, fault);
}

/* Other words are a title if they stand before the first figure, and there is one. */
static int parse_file(struct capacities *file, const char *text, const char *path,
		      enum capacity_source source)
{
	bool comma_columns = false;
	const char *title = NULL;
	size_t title_number = 0;

	for (size_t number = 1; *text; text += settings_line_length(text), number++) {
		struct capacity_line line;
		const char *fault = parse_line(text, &comma_columns, &line), *link;
		size_t position = 0;

		if (fault == unknown_word && !file->count && !mentions_rate(text)) {
			title = text;
			title_number = number;
			continue;
		}
		if (!fault && line.rate && !*line.link)
			fault = add_figure(file, CAPACITY_DRAM, &line, source);
		while (!fault && *line.link && (link = next_link(line.link, &position)))
			fault = add_figure(file, link, &line, source);
		if (fault)
			return refuse_line(path, number, text, fault);
	}
	return title && !file->count ? refuse_line(path, title_number, title, unknown_word) :
				       EXIT_DONE;
}

/* One file may serve larger machines too, but not if it counts its sockets from 1. */
static int check_numbering(const struct capacities *file, const char *path, int sockets)
{
	int lowest = sockets, highest = 0;

	for (size_t i = 0; i < file->count; i++) {
		if (file->items[i].socket != EVERY_SOCKET)
			lowest = MIN(lowest, file->items[i].socket);
		highest = MAX(highest, file->items[i].socket);
	}
	if (lowest > 0 && highest >= sockets)
		return fail("%s: this machine has no socket %d; sockets count from 0", path,
			    highest);
	return EXIT_DONE;
}

int capacity_file_read(struct capacities *capacities, const char *path, int sockets,
		       enum capacity_source source)
{
	char *text = settings_read(path, KIND);
	struct capacities file = {};
	int status = !text ? EXIT_FAILED : parse_file(&file, text, path, source);

	status = status ?: check_numbering(&file, path, sockets);
	/* A line for one socket goes before a line for all, wherever it stands. */
	for (int for_all = 0; !status && for_all < 2; for_all++)
		for (size_t i = 0; i < file.count; i++)
			if ((file.items[i].socket == EVERY_SOCKET) == for_all)
				*ARRAY_APPEND(capacities->items, capacities->count) = file.items[i];
	capacities_free(&file);
	free(text);
	return status;
}

static bool is_measured_anew(const char *text, const void *measured)
{
	struct capacity_line line;

	return !parse_line(text, &(bool){ true }, &line) && line.rate && !*line.link &&
	       line.socket != EVERY_SOCKET && capacities_get(measured, CAPACITY_DRAM, line.socket);
}

int capacity_file_save(const struct capacities *measured, const char *path)
{
	char *lines = xstrdup("");
	int status;

	for (size_t i = 0; i < measured->count; i++)
		xappend(&lines, "%d %.2fGB/s  # reached by cspmu calibrate\n",
			measured->items[i].socket, MAX(measured->items[i].rate / 1e9, 0.01));
	status = settings_update(path, KIND, HEADING, lines, is_measured_anew, measured);
	free(lines);
	return status;
}
