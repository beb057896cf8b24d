// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Filling in errors and warnings. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "internal.h"

static void describe(const struct context *context, struct cspmu_error *error,
		     struct substring place, enum cspmu_code code, const char *format, va_list args)
{
	bool placed = place.text && context->text;

	error->code = code;
	error->offset = placed ? place.text - context->text : 0;
	error->length = placed ? place.length ?: 1 : 0;
	vsnprintf(error->message, sizeof(error->message), format, args);
}

/* Record a failure, and give -1 for the caller to return. */
int cspmu__fail(struct context *context, struct substring place, enum cspmu_code code,
		const char *format, ...)
{
	va_list args;

	context->code = code;
	context->at = place.text;
	if (!context->error)
		return -1;
	va_start(args, format);
	describe(context, context->error, place, code, format, args);
	va_end(args);
	return -1;
}

int cspmu__fail_memory(struct context *context)
{
	return cspmu__fail(context, NOWHERE, CSPMU_ERROR_MEMORY, "out of memory");
}

/* Add to the message of @error, which may be NULL. */
void cspmu__append(struct cspmu_error *error, const char *format, ...)
{
	va_list args;
	size_t used;

	if (!error)
		return;
	used = strlen(error->message);
	va_start(args, format);
	vsnprintf(error->message + used, sizeof(error->message) - used, format, args);
	va_end(args);
}

/*
 * Record a warning, once however many PMUs a term goes to. Gives it for cspmu__append(), or NULL if
 * it was not recorded.
 */
struct cspmu_error *cspmu__warn(struct context *context, struct substring place, const char *format,
				...)
{
	struct cspmu_list *list = context->list;
	struct cspmu_error *warning;
	va_list args;

	if (!list || list->warning_count == MAX_WARNINGS)
		return NULL;
	for (size_t i = 0; i < list->warning_count; i++)
		if (list->warning_format[i] == format &&
		    context->text + list->warnings[i].offset == place.text)
			return NULL;
	list->warning_format[list->warning_count] = format;
	warning = &list->warnings[list->warning_count++];
	va_start(args, format);
	describe(context, warning, place, CSPMU_WARNING, format, args);
	va_end(args);
	return warning;
}
