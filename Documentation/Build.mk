# SPDX-License-Identifier: GPL-2.0-only
# The manual pages, and the reference that is generated from the models.

NEED_man := python3-docutils
MAN_PAGES := $(patsubst Documentation/%.rst,$(O)/%,$(wildcard Documentation/man/*.rst))
CHECK_NEEDS += man $(O)/make-reference

man: $(MAN_PAGES)

$(O)/man/%: Documentation/man/%.rst | $(O)/need/man
	@mkdir -p $(@D)
	@echo "  MAN     $@"
	@rst2man --halt=warning $< $@

$(O)/make-reference: $(call objects,Documentation/make-reference.c) $(LIBCSPMU)
	@echo "  LINK    $@"
	@$(LINK) -o $@ $^

# The result is committed, so that it can be read without a build. A test keeps it current.
reference: $(O)/make-reference
	@$< >$(O)/reference.rst && cp $(O)/reference.rst Documentation/reference/pmus.rst

.PHONY: man reference
