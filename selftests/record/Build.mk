# SPDX-License-Identifier: GPL-2.0-only

# The tests of libperf's source pack and unpack it as Debian and Ubuntu do.
NEED_archives := xz-utils bzip2
CHECK_NEEDS += $(O)/need/archives

# Those of stored symbols read them in a clean root, split debug information and kill the writer.
NEED_record-tests := bubblewrap dwz strace zstd
CHECK_NEEDS += $(O)/need/record-tests

# The program whose code the tests of "cspmu record --profile" look for.
GUEST_PROGRAMS += $(O)/selftests/record/surge

# The program whose call chains the tests of "cspmu record -g" look for.
GUEST_PROGRAMS += $(O)/selftests/record/callers

$(call objects,selftests/record/callers.c): PART_FLAGS = -fno-omit-frame-pointer

$(O)/selftests/record/callers: $(call objects,selftests/record/callers.c)
	@mkdir -p $(@D)
	@echo "  LINK    $@"
	@$(LINK) -o $@ $^

$(O)/selftests/record/surge: $(call objects,selftests/record/surge.c selftests/lab/guest/library.c)
	@mkdir -p $(@D)
	@echo "  LINK    $@"
	@$(LINK) -o $@ $^
