// SPDX-License-Identifier: GPL-2.0-only
/* Recognising a chip, or its vendor, by the signs that its file in models/ lists. */
#include <stdlib.h>
#include <string.h>

#include "chips.h"

static bool shows_any(const struct host *host, const struct cspmu_sign *sign)
{
	for (; sign && sign->path; sign++)
		if (sign->text ? host_contains(host, sign->path, sign->text) :
				 host_has(host, "%s", sign->path))
			return true;
	return false;
}

const struct cspmu_chip *host_chip(const struct host *host)
{
	if (shows_any(host, cspmu_jetson.platform->signs))
		return &cspmu_jetson;
	for (const struct cspmu_chip *const *chip = cspmu_chips; *chip; chip++)
		if ((*chip)->platform && shows_any(host, (*chip)->platform->signs))
			return *chip;
	return NULL;
}

const char *host_vendor_module(const struct host *host)
{
	const struct cspmu_chip *found = host_chip(host);

	for (const struct cspmu_chip *const *chip = cspmu_chips; !found && *chip; chip++)
		if ((*chip)->platform && shows_any(host, (*chip)->platform->vendor_signs))
			found = *chip;
	return found ? found->platform->kernel_module : NULL;
}

static const char *module_of(const struct cspmu_chip *chip)
{
	return chip->platform && chip->platform->kernel_module ? chip->platform->kernel_module : "";
}

const char *vendor_module(size_t index)
{
	for (const struct cspmu_chip *const *chip = cspmu_chips; *chip; chip++) {
		const struct cspmu_chip *const *first = cspmu_chips;

		while (strcmp(module_of(*first), module_of(*chip)) != 0)
			first++;
		if (first == chip && *module_of(*chip) && !index--)
			return module_of(*chip);
	}
	return NULL;
}

char *known_chips(void)
{
	char *list = xstrdup(cspmu_chips[0]->title);

	/* The fallbacks, which have no board, come last. */
	for (const struct cspmu_chip *const *chip = cspmu_chips + 1; (*chip)->board; chip++)
		xappend(&list, "%s%s", chip[1]->board ? ", " : " or ", (*chip)->title);
	return list;
}
