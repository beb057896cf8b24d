/* SPDX-License-Identifier: GPL-2.0-only */
/* Names of output files that differ from node to node. */
#ifndef COMMON_FILE_NAME_H
#define COMMON_FILE_NAME_H

/* This machine's name, as hostname(1) prints it. */
const char *host_name(void);

/*
 * In the argument of -o, replace %h with the host's name, %p with our process id, %q{VAR} with a
 * variable's value and %% with %. Any other % stays.
 *
 * Return: a string to free(), or NULL after printing why the usage is wrong.
 */
char *expand_file_name(const char *pattern);

#endif
