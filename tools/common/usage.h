/* SPDX-License-Identifier: GPL-2.0-only */
/* Reporting an option that getopt_long() has refused. */
#ifndef COMMON_USAGE_H
#define COMMON_USAGE_H

/*
 * Report the '?' or ':' that getopt_long() just returned, and give EXIT_USAGE. argv[0] is the
 * subcommand's name. The string of short options must begin with ':' (after any '+' or '-').
 */
int fail_option(int option, char **argv);

#endif
