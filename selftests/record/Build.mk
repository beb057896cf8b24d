# SPDX-License-Identifier: GPL-2.0-only

# The tests of libperf's source pack and unpack it as Debian and Ubuntu do.
NEED_archives := xz-utils bzip2
CHECK_NEEDS += $(O)/need/archives

# The program whose code the tests of "cspmu record --profile" look for.
GUEST_PROGRAMS += $(O)/selftests/record/surge

$(O)/selftests/record/surge: $(call objects,selftests/record/surge.c selftests/lab/guest/library.c)
	@mkdir -p $(@D)
	@echo "  LINK    $@"
	@$(LINK) -o $@ $^
