# SPDX-License-Identifier: GPL-2.0-only
# What the tests of cspmu-report need, its fuzz target and its benchmarks.

NEED_report-tests := binutils zstd clang lld libclang-rt-dev time
# One test has the arm64 reporter read a recording of this machine.
CHECK_NEEDS += $(O)/fuzz-report arm64
BENCHMARKS += bench-report bench-graphs

REPORT_READER := $(wildcard tools/perfdata/*.c) \
	$(addprefix tools/common/,hash-table.c intern.c message.c sort.c text.c util.c)

$(O)/fuzz-report: selftests/report/fuzz/reader.c $(REPORT_READER) \
		$(wildcard tools/common/*.h tools/perfdata/*.h) \
		| $(O)/need/report $(O)/need/report-tests
	@echo "  FUZZER  $@"
	@clang $(BASE_FLAGS) -O1 -g -fsanitize=fuzzer,address,undefined \
		-fno-sanitize-recover=all -o $@ $(filter %.c,$^) -lzstd

fuzz-report: $(O)/fuzz-report
	@$(PYTHON) selftests/report/report_seeds.py $(O)/corpus/report
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -malloc_limit_mb=256 -close_fd_mask=2 \
		-artifact_prefix=$(O)/ $(O)/corpus/report

bench-report bench-graphs: bench-%: $(O)/cspmu-report | $(O)/need/report-tests
	@CSPMU_BUILD=$(abspath $(O)) $(PYTHON) selftests/report/bench_$*.py

.PHONY: fuzz-report bench-report bench-graphs
