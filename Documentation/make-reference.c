// SPDX-License-Identifier: GPL-2.0-only
/* Write reference.rst, the fields and events of every model, to standard output. */
#include <stdio.h>
#include <string.h>

#include "models/model.h"

#define NAME_WIDTH 34
#define VALUE_WIDTH 18

static void heading(const char *text, char underline)
{
	printf("\n%s\n", text);
	for (size_t i = 0; text[i]; i++)
		putchar(underline);
	fputs("\n", stdout);
}

/* A simple table. Its last column may run past its rule. */
static void rule(int values)
{
	static const char bar[] = "========================================";

	printf("%.*s ", NAME_WIDTH, bar);
	while (values--)
		printf("%.*s ", VALUE_WIDTH, bar);
	puts(bar);
}

static void name_cell(const char *name)
{
	printf("``%s``%*s", name, NAME_WIDTH - 3 - (int)strlen(name), "");
}

static void print_fields(const struct cspmu_model *model)
{
	char bits[32];

	putchar('\n');
	rule(2);
	printf("%-*s %-*s %-*s meaning\n", NAME_WIDTH, "field", VALUE_WIDTH, "bits", VALUE_WIDTH,
	       "largest value");
	rule(2);
	for (const struct cspmu_model_field *field = model->fields; field->name; field++) {
		int length = sprintf(bits, "config%.0u:%u", field->word, field->low);

		if (field->high != field->low)
			sprintf(bits + length, "-%u", field->high);
		name_cell(field->name);
		printf("%-*s %-#*llx %s\n", VALUE_WIDTH, bits, VALUE_WIDTH,
		       (unsigned long long)cspmu_model_field_mask(field) >> field->low,
		       field->help);
	}
	rule(2);
}

static void print_events(const struct cspmu_chip *chip, const struct cspmu_model *model)
{
	putchar('\n');
	if (!model->events->name) {
		puts("It has no named events.");
		return;
	}
	for (const struct cspmu_model *other = chip->models; chip->board && other < model;
	     other++) {
		if (other->events == model->events) {
			printf("Its events are those of ``%s`` above.\n", other->name);
			return;
		}
	}
	rule(1);
	printf("%-*s %-*s meaning\n", NAME_WIDTH, "event", VALUE_WIDTH, "code");
	rule(1);
	for (const struct cspmu_model_event *event = model->events; event->name; event++) {
		name_cell(event->name);
		printf("0x%-*llx %s\n", VALUE_WIDTH - 2, (unsigned long long)event->code,
		       event->help);
	}
	rule(1);
}

static void print_model(const struct cspmu_chip *chip, const struct cspmu_model *model)
{
	static const char *const numbers[][2] = {
		[CSPMU_NAMING_FIRMWARE] = { "<firmware's type and instance>" },
		[CSPMU_NAMING_INDEX] = { "<n>", "<n>" },
		[CSPMU_NAMING_SOCKET] = { "<socket>", "<socket>" },
		[CSPMU_NAMING_ROOT_COMPLEX] = { "<socket>_rc_<rc>", "<100 x socket + rc>" },
	};
	char title[128];

	snprintf(title, sizeof(title), "%s%s", model->name,
		 model->ext64 ? ", with the 64-bit programmers' model" : "");
	heading(title, '-');
	printf("\n:About: %s\n", model->help);
	printf(":Name: ``%s_%s``\n", model->name, numbers[model->naming][0]);
	if (model->alias)
		printf(":Alias: ``%s_%s``\n", model->alias, numbers[model->naming][1]);
	if (model->pmiidr_mask == CSPMU_PMIIDR_IMPLEMENTER)
		printf(":Identifier: any of implementer 0x%x\n", model->pmiidr);
	else if (model->pmiidr_mask)
		printf(":Identifier: 0x%x\n", model->pmiidr);
	print_fields(model);
	print_events(chip, model);
}

int main(void)
{
	puts(".. SPDX-License-"
	     "Identifier: GPL-2.0-only\n"
	     ".. Generated from models by \"make reference\". Edit the models instead.\n\n"
	     "=================\nFields and events\n=================\n\n"
	     "``cspmu list`` shows the same for the machine at hand. Names, bits and codes are those of\n"
	     "Linux's ``arm_cspmu``. The meanings follow its documentation or, where that is silent,\n"
	     "the names; none was checked on silicon.\n\n"
	     ".. contents::\n   :local:");
	for (const struct cspmu_chip *const *chip = cspmu_chips; *chip; chip++) {
		heading((*chip)->board ? (*chip)->title : "Fallbacks", '=');
		for (const struct cspmu_model *model = (*chip)->models; model->name; model++)
			print_model(*chip, model);
	}
	return fflush(stdout) || ferror(stdout);
}
