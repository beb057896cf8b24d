// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The values of bdf=, ports= and range=: what lspci and /proc/iomem show, in place of bit fields. */
#include <inttypes.h>
#include <stdio.h>

#include "internal.h"

static const char units[] = "kmgtpe";

static bool take_hex(struct substring *rest, uint64_t *value)
{
	return !cspmu__take_number(rest, 16, value);
}

static bool scan_bdf(struct substring rest, int64_t *segment, uint64_t part[3])
{
	uint64_t third;

	*segment = -1;
	if (!take_hex(&rest, &part[0]) || !substring_take(&rest, ':') || !take_hex(&rest, &part[1]))
		return false;
	if (substring_take(&rest, ':')) {
		if (!take_hex(&rest, &third) || part[0] > UINT32_MAX)
			return false;
		*segment = part[0];
		part[0] = part[1];
		part[1] = third;
	}
	return substring_take(&rest, '.') && take_hex(&rest, &part[2]) && !rest.length;
}

int cspmu__parse_bdf(struct context *context, struct substring text, int64_t *segment,
		     uint16_t *bdf)
{
	static const char *const names[] = { "bus", "device", "function" };
	static const unsigned int max[] = { 0xff, 0x1f, 7 };
	uint64_t part[3];

	if (!scan_bdf(text, segment, part))
		return cspmu__fail(
			context, text, CSPMU_ERROR_VALUE,
			"\"%.*s\" is not a PCI address; write bus:device.function in hexadecimal, as lspci does: 81:00.0",
			SHOWN(text));
	for (size_t i = 0; i < COUNT_OF(part); i++)
		if (part[i] > max[i])
			return cspmu__fail(context, text, CSPMU_ERROR_VALUE,
					   "%.*s is not a PCI address: the largest %s is %x",
					   SHOWN(text), names[i], max[i]);
	*bdf = part[0] << 8 | part[1] << 3 | part[2];
	return 0;
}

static bool take_port(struct substring *rest, uint64_t *port)
{
	substring_skip_space(rest);
	/* "0x3" is surely meant as a mask. */
	return !substring_starts(*rest, "0x") && !cspmu__take_number(rest, 10, port);
}

static int fail_ports(struct context *context, struct substring text)
{
	return cspmu__fail(
		context, text, CSPMU_ERROR_VALUE,
		"\"%.*s\" is not a list of ports; join decimal numbers and ranges with +, as in 0-2+5",
		SHOWN(text));
}

int cspmu__parse_ports(struct context *context, struct substring text, uint64_t *mask)
{
	struct substring rest = text;
	uint64_t first, last;

	*mask = 0;
	do {
		if (!take_port(&rest, &first))
			return fail_ports(context, text);
		last = first;
		if (substring_take(&rest, '-') && !take_port(&rest, &last))
			return fail_ports(context, text);
		if (first > last)
			return cspmu__fail(context, text, CSPMU_ERROR_VALUE,
					   "this range of ports runs backwards; write %" PRIu64
					   "-%" PRIu64,
					   last, first);
		if (last > 63)
			return cspmu__fail(context, text, CSPMU_ERROR_NO_NAME,
					   "there is no port %" PRIu64, last);
		*mask |= (UINT64_MAX >> (63 - last)) & (UINT64_MAX << first);
	} while (substring_take(&rest, '+'));
	return rest.length ? fail_ports(context, text) : 0;
}

/* A number, then perhaps K, M and so on, which are powers of 1024 with or without "B" or "iB". */
static bool take_size(struct substring *rest, uint64_t *size)
{
	if (cspmu__take_number(rest, 10, size))
		return false;
	for (size_t i = 0; units[i]; i++) {
		if (substring_take(rest, units[i])) {
			if (__builtin_mul_overflow(*size, UINT64_C(1) << 10 * (i + 1), size))
				return false;
			substring_take(rest, 'i');
			break;
		}
	}
	substring_take(rest, 'b');
	return true;
}

static bool is_hex(struct substring text, uint64_t *value)
{
	return take_hex(&text, value) && !text.length;
}

static bool is_size(struct substring text, uint64_t *value)
{
	return take_size(&text, value) && !text.length;
}

/* Whether @text, without 0x, reads as a hexadecimal number that START+SIZE would not take it for. */
static bool differs_in_hex(struct substring text, uint64_t *hex)
{
	uint64_t value;

	return is_hex(text, hex) && !substring_starts(text, "0x") &&
	       (!is_size(text, &value) || value != *hex);
}

static bool is_power_of_two(uint64_t value)
{
	return value && !(value & (value - 1));
}

/* Offer the spellings of @part, which stands between @before and @after in a range. */
static int fail_ambiguous(struct context *context, struct substring part, const char *before,
			  const char *after)
{
	uint64_t hex = 0, decimal;

	is_hex(part, &hex);
	cspmu__fail(
		context, part, CSPMU_ERROR_VALUE,
		"%.*s is ambiguous without 0x; if it is hexadecimal, as lspci and /proc/iomem print it, write %s0x%" PRIx64
		"%s",
		SHOWN(part), before, hex, after);
	if (is_size(part, &decimal))
		cspmu__append(context->error, "; if it is decimal, %s0x%" PRIx64 "%s", before,
			      decimal, after);
	return -1;
}

static int fail_not_range(struct context *context, struct substring text)
{
	return cspmu__fail(
		context, text, CSPMU_ERROR_VALUE,
		"\"%.*s\" is not a range of 64-bit addresses; write START+SIZE, as in 0x4000000000+16M, or FIRST-LAST in hexadecimal",
		SHOWN(text));
}

static int scan_start_and_size(struct context *context, struct substring text, const char *plus,
			       uint64_t *first, uint64_t *last)
{
	struct substring start = cspmu__trim(substring_between(text.text, plus));
	struct substring length = cspmu__trim(substring_between(plus + 1, text.text + text.length));
	char other[128];
	uint64_t size;

	if (differs_in_hex(start, first)) {
		snprintf(other, sizeof(other), "+%.*s", SHOWN(length));
		return fail_ambiguous(context, start, "", other);
	}
	if (!is_size(start, first))
		return fail_not_range(context, text);
	/* No digits make a power of two both ways, so 4096 is decimal and 1000 is not. */
	if (differs_in_hex(length, &size) && is_power_of_two(size)) {
		snprintf(other, sizeof(other), "%.*s+", SHOWN(start));
		return fail_ambiguous(context, length, other, "");
	}
	if (!is_size(length, &size))
		return fail_not_range(context, text);
	if (!size)
		return cspmu__fail(context, text, CSPMU_ERROR_VALUE,
				   "the range %.*s is empty; give it a size", SHOWN(text));
	if (__builtin_add_overflow(*first, size - 1, last))
		return cspmu__fail(context, text, CSPMU_ERROR_VALUE,
				   "the range %.*s runs past the last 64-bit address", SHOWN(text));
	return 0;
}

static bool scan_ends(struct substring rest, unsigned int base, uint64_t *first, uint64_t *last)
{
	return !cspmu__take_number(&rest, base, first) && substring_take(&rest, '-') &&
	       !cspmu__take_number(&rest, base, last) && !rest.length;
}

static int scan_range(struct context *context, struct substring text, uint64_t *first,
		      uint64_t *last)
{
	const char *plus = memchr(text.text, '+', text.length);
	uint64_t decimal_first, decimal_last;

	if (plus)
		return scan_start_and_size(context, text, plus, first, last);
	if (!scan_ends(text, 16, first, last))
		return fail_not_range(context, text);
	/* A range from /proc/iomem ends in f, so it never reads as decimal. */
	if (scan_ends(text, 10, &decimal_first, &decimal_last) && decimal_last != *last)
		return cspmu__fail(
			context, text, CSPMU_ERROR_VALUE,
			"%.*s is ambiguous without 0x; if it is hexadecimal, write 0x%" PRIx64
			"-0x%" PRIx64 "; if it is decimal, 0x%" PRIx64 "-0x%" PRIx64,
			SHOWN(text), *first, *last, decimal_first, decimal_last);
	if (*first > *last)
		return cspmu__fail(context, text, CSPMU_ERROR_VALUE,
				   "the range %.*s ends before it starts", SHOWN(text));
	return 0;
}

static void append_window(struct cspmu_error *error, uint64_t base, unsigned int order)
{
	cspmu__append(error, "range=0x%" PRIx64 "+%u", base, 1U << order % 10);
	if (order >= 10)
		cspmu__append(error, "%c", units[order / 10 - 1] - ('a' - 'A'));
}

/* Name the smallest window around the range, and the largest inside it. */
static int fail_inexact(struct context *context, struct substring text, uint64_t first,
			uint64_t last)
{
	unsigned int order = 64 - __builtin_clzll(first ^ last);
	struct cspmu_error *error = context->error;

	cspmu__fail(
		context, text, CSPMU_ERROR_VALUE,
		"one window cannot express %.*s exactly: its size must be a power of two, and its start a multiple of that; the nearest ",
		SHOWN(text));
	if (order < 64) {
		cspmu__append(error, "are ");
		append_window(error, first >> order << order, order);
		cspmu__append(error, ", which covers it, and ");
	} else {
		cspmu__append(error, "is ");
	}
	while (order--) {
		uint64_t low = (UINT64_C(1) << order) - 1, base = (first + low) & ~low;

		if (base >= first && base + low <= last) {
			append_window(error, base, order);
			break;
		}
	}
	cspmu__append(error, ", which lies inside it");
	return -1;
}

int cspmu__parse_range(struct context *context, struct substring text, uint64_t *base,
		       uint64_t *mask)
{
	uint64_t first = 0, last = 0, low;

	if (scan_range(context, text, &first, &last))
		return -1;
	low = last - first;
	if (low == UINT64_MAX)
		return cspmu__fail(context, text, CSPMU_ERROR_VALUE,
				   "the range %.*s is every address; leave it out", SHOWN(text));
	if ((low & (low + 1)) || (first & low))
		return fail_inexact(context, text, first, last);
	*base = first;
	*mask = ~low;
	return 0;
}

int cspmu_parse_bdf(const char *text, int64_t *segment, uint16_t *bdf, struct cspmu_error *error)
{
	struct context context = { .text = text, .error = error };
	struct substring input;

	return cspmu__check_input(&context, &input) ?:
						      cspmu__parse_bdf(&context, input, segment, bdf);
}

int cspmu_parse_ports(const char *text, uint64_t *mask, struct cspmu_error *error)
{
	struct context context = { .text = text, .error = error };
	struct substring input;

	return cspmu__check_input(&context, &input) ?: cspmu__parse_ports(&context, input, mask);
}

int cspmu_parse_range(const char *text, uint64_t *base, uint64_t *mask, struct cspmu_error *error)
{
	struct context context = { .text = text, .error = error };
	struct substring input;

	return cspmu__check_input(&context, &input) ?:
						      cspmu__parse_range(&context, input, base, mask);
}
