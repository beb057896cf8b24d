# SPDX-License-Identifier: GPL-2.0-only OR MIT
# libcspmu, and the libperf that its example and the command count with.

LIBCSPMU := $(O)/libcspmu.a
LIBCSPMU_OBJECTS := $(call objects,$(wildcard tools/lib/*.c tools/lib/regions/*.c models/*.c))
# The number changes only if a program built against an earlier release would break.
LIBCSPMU_SONAME := libcspmu.so.1
LIBCSPMU_SHARED := $(O)/$(LIBCSPMU_SONAME)
LIBDIR ?= $(PREFIX)/lib
PRODUCTS += $(LIBCSPMU) $(LIBCSPMU_SHARED) $(O)/libcspmu.so $(O)/libcspmu.pc

$(LIBCSPMU_OBJECTS): PART_FLAGS := -fPIC -fno-semantic-interposition -ffunction-sections

$(LIBCSPMU): $(LIBCSPMU_OBJECTS)
	@echo "  AR      $@"
	@rm -f $@ && $(AR) rcs $@ $^

$(LIBCSPMU_SHARED): $(LIBCSPMU_OBJECTS) tools/lib/libcspmu.map
	@echo "  LINK    $@"
	@$(LINK) -shared -Wl,-soname,$(LIBCSPMU_SONAME),--version-script,tools/lib/libcspmu.map \
		-Wl,--gc-sections,--no-undefined -o $@ $(LIBCSPMU_OBJECTS)

$(O)/libcspmu.so: $(LIBCSPMU_SHARED)
	@ln -sf $(LIBCSPMU_SONAME) $@

# PREFIX may differ from the last run's, so this is compared every time.
$(O)/libcspmu.pc: tools/lib/libcspmu.pc.in FORCE | $(O)/need/compiler
	@mkdir -p $(@D)
	@text=$$(sed -e 's|@PREFIX@|$(PREFIX)|' -e 's|@VERSION@|$(VERSION)|' \
		-e 's|@LIBDIR@|$(patsubst $(PREFIX)/%,$${prefix}/%,$(LIBDIR))|' $<); \
		echo "$$text" | cmp -s - $@ || echo "$$text" >$@

.PHONY: FORCE

# A file that includes libperf's headers is compiled with $(LIBPERF_FLAGS), after $(LIBPERF).
LIBPERF := $(O)/libperf/libs
LIBPERF_FLAGS = $(shell cat $(O)/libperf/cflags)
LIBPERF_LIBS = $(shell cat $(LIBPERF))
LINT_NEEDS += $(LIBPERF)
LINT_FLAGS += $(subst -isystem,-idirafter,$(LIBPERF_FLAGS))

$(LIBPERF): tools/lib/build-libperf | $(O)/need/compiler
	@echo "  BUILD   libperf"
	@CC='$(CC)' AR='$(AR)' CFLAGS='$(CPPFLAGS) $(CFLAGS)' LDFLAGS='$(LDFLAGS)' \
		$< $(@D) '$(CACHE)'

EXAMPLE_OBJECT := $(call objects,tools/lib/examples/count.c)

$(EXAMPLE_OBJECT): PART_FLAGS = $(LIBPERF_FLAGS)
$(EXAMPLE_OBJECT): $(LIBPERF)

$(O)/examples/count: $(EXAMPLE_OBJECT) $(LIBCSPMU)
	@mkdir -p $(@D)
	@echo "  LINK    $@"
	@$(LINK) -o $@ $^ $(LIBPERF_LIBS)
