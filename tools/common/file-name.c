// SPDX-License-Identifier: GPL-2.0-only
/* Expanding %h and the like in the name of an output file, as Nsight Systems does. */
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "file-name.h"
#include "message.h"

const char *host_name(void)
{
	static struct utsname names;

	if (!*names.nodename)
		uname(&names);
	return names.nodename;
}

/*
 * The value of the "%q{VAR}" at *@text, which is then passed over. An empty value is refused too,
 * since every node would then write the same file.
 */
static char *take_variable(const char **text, const char *pattern)
{
	const char *start = *text + strlen("%q{"), *end = strchr(start, '}'), *value;
	char *name;

	if (!end || end == start) {
		note("-o %s: %%q{ needs a variable's name and a closing }", pattern);
		return NULL;
	}
	name = xstrndup(start, end - start);
	value = getenv(name);
	if (!value || !*value)
		note("-o %s: the variable %s is %s", pattern, name, value ? "empty" : "not set");
	free(name);
	*text = end + 1;
	return value && *value ? xstrdup(value) : NULL;
}

/* What the start of *@text stands for, which is then passed over. */
static char *take_part(const char **text, const char *pattern)
{
	const char *start = *text;

	if (!strncmp(start, "%q{", 3))
		return take_variable(text, pattern);
	if (*start == '%' && start[1] && strchr("hp%", start[1])) {
		*text += 2;
		return start[1] == 'p' ? xasprintf("%d", getpid()) :
					 xstrdup(start[1] == 'h' ? host_name() : "%");
	}
	*text += 1 + strcspn(start + 1, "%");
	return xstrndup(start, *text - start);
}

char *expand_file_name(const char *pattern)
{
	char *name = xstrdup("");

	for (const char *text = pattern; name && *text;) {
		char *part = take_part(&text, pattern);
		char *longer = part ? xasprintf("%s%s", name, part) : NULL;

		free(part);
		free(name);
		name = longer;
	}
	return name;
}
