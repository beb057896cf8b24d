# SPDX-License-Identifier: GPL-2.0-only
# What the tests of trace decoding need, its fuzz target and its benchmark.

NEED_trace-tests := libopencsd-dev libopencsd-bin clang libclang-rt-dev
NEED_trace-bench := time
CHECK_NEEDS += $(O)/fuzz-trace
BENCHMARKS += bench-trace

FUZZ_TRACE_SOURCES := selftests/trace/fuzz_trace.c tools/common/util.c tools/common/message.c \
	tools/common/text.c $(addprefix tools/report/trace/,metadata.c spe_packets.c spe_sources.c)

$(O)/fuzz-trace: $(FUZZ_TRACE_SOURCES) $(wildcard tools/report/trace/*.h) | $(O)/need/trace-tests
	@echo "  LD      $@"
	@clang $(BASE_FLAGS) -Itools/report -O1 -g -fsanitize=fuzzer,address,undefined \
		-fno-sanitize-recover=all -o $@ $(FUZZ_TRACE_SOURCES)

fuzz-trace: $(O)/fuzz-trace
	@mkdir -p $(O)/corpus/trace
	$< -max_total_time=$(FUZZ_SECONDS) -close_fd_mask=2 -artifact_prefix=$(O)/ $(O)/corpus/trace

$(O)/bare-decoder: selftests/trace/bare_decoder.c | $(O)/need/trace-tests
	@echo "  LD      $@"
	@$(COMPILE) $(LDFLAGS) -o $@ $< -lopencsd_c_api -lopencsd

bench-trace: $(O)/cspmu-report $(O)/bare-decoder | $(O)/need/trace-bench
	@CSPMU_BUILD=$(abspath $(O)) PYTHONPATH=selftests/report $(PYTHON) selftests/trace/bench_trace.py

.PHONY: fuzz-trace bench-trace
