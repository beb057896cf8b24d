/* SPDX-License-Identifier: GPL-2.0-only */
/* The fixed part of the page, which Build.mk makes from the files in web/. */
#ifndef REPORT_PAGE_TEMPLATE_H
#define REPORT_PAGE_TEMPLATE_H

extern const char page_template[];

#endif
