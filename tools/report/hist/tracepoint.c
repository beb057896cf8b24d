// SPDX-License-Identifier: GPL-2.0-only
/* The keys for tracepoints, through libtraceevent and the formats that the recording carries. */
#include <ctype.h>
#include <endian.h>
#include <errno.h>
#include <traceevent/event-parse.h>

#include "common/message.h"
#include "hist/key.h"

/* The type, flags, preemption count and thread that every tracepoint's data starts with. */
#define COMMON_FIELDS_SIZE 8

struct tracepoints {
	struct tep_handle *tep;
	struct tep_plugin_list *plugins;
	struct machine *machine;
};

static const char *terminated(struct cursor *c)
{
	return cursor_text(c, strnlen((const char *)c->at, cursor_left(c)) + 1);
}

static void parse_formats(struct tep_handle *tep, struct cursor *c, const char *system)
{
	for (size_t n = cursor_count(c, cursor_u32(c), 8); n && !c->overrun; n--) {
		u64 size = cursor_u64(c);
		const u8 *text = cursor_bytes(c, size);

		/* A format that it cannot print still has its fields. */
		if (text)
			tep_parse_event(tep, (const char *)text, size, system);
	}
}

/* Each line is 'ADDRESS : "text"'. Debian 11's libtraceevent has no parser for them. */
static void parse_strings(struct tep_handle *tep, const char *lines)
{
	char *copy = xstrdup(lines);

	for (char *rest = copy; rest;) {
		char *line = strsep(&rest, "\n");
		u64 address = strtoull(line, &line, 16);

		if (!strncmp(line, " : \"", 4) && strlen(line) >= strlen(" : \"..\""))
			tep_register_print_string(tep, line + 3, address);
	}
	free(copy);
}

/* The layout is that of trace-cmd's files, up to the strings that tracepoints point to. */
static bool parse_tracing_data(struct tep_handle *tep, struct cursor *c)
{
	const u8 *magic = cursor_bytes(c, 10), *order;

	terminated(c); /* the version */
	order = cursor_bytes(c, 2);
	if (!magic || !order || memcmp(magic, "\027\010Dtracing", 10))
		return false;
	c->swap = !!order[0] != (BYTE_ORDER == BIG_ENDIAN);
	tep_set_file_bigendian(tep, order[0] ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(tep, order[1]);
	tep_set_page_size(tep, cursor_u32(c));
	/* The formats of the ring buffer's pages and entries. */
	for (int i = 0; i < 2; i++) {
		terminated(c);
		cursor_bytes(c, cursor_u64(c));
	}
	parse_formats(tep, c, "ftrace");
	for (size_t n = cursor_count(c, cursor_u32(c), 5); n && !c->overrun; n--)
		parse_formats(tep, c, terminated(c));
	cursor_bytes(c, cursor_u32(c)); /* kallsyms, which perf leaves empty */
	parse_strings(tep, cursor_string(c));
	return !c->overrun;
}

static char *kernel_function(void *context, unsigned long long *address, char **module)
{
	struct location at;

	machine_locate(context, NULL, PERF_RECORD_MISC_KERNEL, *address, TIME_NONE, &at);
	if (!at.symbol)
		return NULL;
	*address -= at.offset - at.symbol->start;
	*module = at.map->dso->kind == DSO_MODULE ? (char *)at.map->dso->name : NULL;
	return (char *)symbol_name(at.symbol);
}

/* Return: the recording's formats, perhaps none; NULL after a message if they are damaged. */
struct tracepoints *tracepoints_new(const struct report *report)
{
	struct tracepoints *tracepoints = xcalloc(1, sizeof(*tracepoints));
	struct cursor c;

	tracepoints->tep = tep_alloc();
	if (!tracepoints->tep)
		die("out of memory");
	if (!perfdata_feature(report->data, FEATURE_TRACING_DATA, &c))
		return tracepoints;
	tep_set_function_resolver(tracepoints->tep, kernel_function, report->machine);
	tracepoints->plugins = tep_load_plugins(tracepoints->tep);
	if (parse_tracing_data(tracepoints->tep, &c))
		return tracepoints;
	perfdata_damaged(report->data, perfdata_feature_offset(report->data, FEATURE_TRACING_DATA),
			 "the formats of its tracepoints do not fit in their feature");
	tracepoints_free(tracepoints);
	return NULL;
}

void tracepoints_free(struct tracepoints *tracepoints)
{
	if (!tracepoints)
		return;
	tep_unload_plugins(tracepoints->plugins, tracepoints->tep);
	tep_free(tracepoints->tep);
	free(tracepoints);
}

static struct tep_event *format_of(struct tracepoints *tracepoints, const struct event *event)
{
	if (event->type != PERF_TYPE_TRACEPOINT || event->decoded)
		return NULL;
	return tep_find_event(tracepoints->tep, event->config[0]);
}

/* @name is FIELD or EVENT.FIELD, where EVENT is the event's name or a part of it. */
static struct tep_format_field *field_of(struct tracepoints *tracepoints, const struct event *event,
					 const char *name)
{
	struct tep_event *format = format_of(tracepoints, event);
	const char *dot = strrchr(name, '.');

	if (!format || (dot && !memmem(event->name, strlen(event->name), name, dot - name)))
		return NULL;
	return tep_find_any_field(format, dot ? dot + 1 : name);
}

bool tracepoint_has_field(struct tracepoints *tracepoints, const struct event *event,
			  const char *name)
{
	return field_of(tracepoints, event, name);
}

/* Return: the field's bytes, with their @size, or NULL if they are not all in the sample. */
static const u8 *field_bytes(struct tep_format_field *field, const struct sample *sample, u64 *size)
{
	u64 offset = (u32)field->offset;

	*size = (u32)field->size;
	if (offset + *size > sample->raw_size)
		return NULL;
	if (field->flags & TEP_FIELD_IS_DYNAMIC) {
		u64 place = tep_read_number(field->event->tep, sample->raw + offset, field->size);
		bool relative = strstr(field->type, "__rel_loc");

		offset = (relative ? offset + *size : 0) + (u16)place;
		*size = (u16)(place >> 16);
	} else if (!*size) {
		*size = sample->raw_size - offset;
	}
	return offset + *size <= sample->raw_size ? sample->raw + offset : NULL;
}

/* 128 bits, so that no two contents will ever be taken for the same. */
static struct value digest(const struct event *event, const u8 *bytes, u64 size)
{
	struct value value = { hash_mix(1, event->index), hash_mix(2, size) };

	for (u64 i = 0; i < size; i += sizeof(u64)) {
		u64 word = 0;

		memcpy(&word, bytes + i, MIN(size - i, sizeof(word)));
		value.a = hash_mix(value.a, word);
		value.b = hash_mix(value.b + value.a, __builtin_bswap64(word));
	}
	return value;
}

struct value identify_trace(const struct sample_context *context, struct column *column UNUSED)
{
	const struct sample *sample = context->sample;
	u32 skip = MIN(sample->raw_size, COMMON_FIELDS_SIZE);

	return digest(sample->event, sample->raw + skip, sample->raw_size - skip);
}

/* Return: what the kernel would print for the sample, or for one @field; NULL if it is short. */
static const char *print(struct tep_event *format, struct tep_format_field *field,
			 const struct sample *sample)
{
	struct tep_record record = { .size = sample->raw_size };
	struct trace_seq text;
	const char *result;
	u64 size;

	/* The library trusts the data. */
	if (sample->raw_size < COMMON_FIELDS_SIZE)
		return NULL;
	for (struct tep_format_field *each = format->format.fields; each; each = each->next)
		if (!field_bytes(each, sample, &size))
			return NULL;
	/* The extra zeroes end any string that does not end by itself. */
	record.data = memcpy(xcalloc(1, record.size + sizeof(u64)), sample->raw, record.size);

	trace_seq_init(&text);
	if (field)
		tep_print_field(&text, record.data, field);
	else if (tep_find_event_by_record(format->tep, &record) == format)
		tep_print_event(format->tep, &text, &record, "%s", TEP_PRINT_INFO);
	result = intern_n(text.buffer, text.len);
	trace_seq_destroy(&text);
	free(record.data);
	return result;
}

struct cell describe_trace(const struct sample_context *context, struct column *column,
			   struct value value UNUSED)
{
	struct tep_event *format = format_of(column->shared->tracepoints, context->sample->event);
	const char *text = format ? print(format, NULL, context->sample) : NULL;

	return text ? text_cell(text) : (struct cell){ CELL_MISSING };
}

static struct tep_format_field *column_field(struct column *column, const struct event *event)
{
	struct tep_format_field *field = table_get(&column->memo, event->index, 0);

	if (!field) {
		field = field_of(column->shared->tracepoints, event, column->name);
		table_put(&column->memo, event->index, 0, field);
	}
	return field;
}

struct value identify_trace_field(const struct sample_context *context, struct column *column)
{
	const struct sample *sample = context->sample;
	u64 size;
	const u8 *bytes = field_bytes(column_field(column, sample->event), sample, &size);

	return bytes ? digest(sample->event, bytes, size) : (struct value){ 0, 0 };
}

/* Return: the word after "NAME=" in @text, which is how the kernel shows the field, or NULL. */
static const char *shown_value(const char *text, const char *name)
{
	size_t length = strlen(name);

	for (; text; text = strchr(text, ' ')) {
		text += *text == ' ';
		if (!strncmp(text, name, length) && text[length] == '=')
			return intern_n(text + length + 1, strcspn(text + length + 1, " "));
	}
	return NULL;
}

/* A number stays a number in JSON, unless the kernel shows it some other way. */
static struct cell number_cell(const char *text)
{
	struct cell cell = { *text == '-' ? CELL_SIGNED : CELL_UNSIGNED, .text = text };
	const char *digits = text + (*text == '-');
	char *end;

	errno = 0;
	cell.number = strtoull(text, &end, 10);
	if (*end || errno || !isdigit(*digits) || (*digits == '0' && digits[1]))
		return text_cell(text);
	return cell;
}

struct cell describe_trace_field(const struct sample_context *context, struct column *column,
				 struct value value UNUSED)
{
	const struct sample *sample = context->sample;
	struct tep_format_field *field = column_field(column, sample->event);
	u64 size;
	const u8 *bytes = field_bytes(field, sample, &size);
	const char *text;

	if (bytes && field->flags & TEP_FIELD_IS_STRING)
		return text_cell(intern_n((const char *)bytes, size));
	text = bytes ? print(field->event, NULL, sample) : NULL;
	if (!text)
		return (struct cell){ CELL_MISSING };
	return number_cell(shown_value(text, field->name) ?: print(field->event, field, sample));
}
