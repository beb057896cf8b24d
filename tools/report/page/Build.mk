# SPDX-License-Identifier: GPL-2.0-only
# The page of "cspmu report --html": its markup, style and scripts become one array in the program.

PAGE_WEB := tools/report/page/web
PAGE_SCRIPTS := $(sort $(wildcard $(PAGE_WEB)/*.js))
PAGE_TEMPLATE := $(O)/obj/tools/report/page/template

REPORT_OBJECTS += $(PAGE_TEMPLATE).o

$(PAGE_TEMPLATE).c: $(PAGE_WEB)/page.html $(PAGE_WEB)/page.css $(PAGE_SCRIPTS) | $(O)/need/compiler
	@mkdir -p $(@D)
	@sed -e '/^<style>$$/r $(PAGE_WEB)/page.css' \
		$(foreach script,$(PAGE_SCRIPTS),-e '/^"use strict";$$/r $(script)') $< >$(@:.c=.html)
	@{ echo 'const char page_template[] = {' && \
		od -An -v -td1 $(@:.c=.html) | sed 's/[0-9][0-9]*/&,/g' && echo '0 };'; } >$@

$(PAGE_TEMPLATE).o: $(PAGE_TEMPLATE).c
	@$(COMPILE) -c -o $@ $<
