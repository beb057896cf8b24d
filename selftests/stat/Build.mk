# SPDX-License-Identifier: GPL-2.0-only
# The tests and the benchmark of cspmu stat and cspmu map.

STAT_REPLAY := $(O)/selftests/stat/replay
SANITIZED += $(STAT_REPLAY)
BENCHMARKS += bench-stat

$(STAT_REPLAY): $(call objects,selftests/stat/replay.c \
		$(addprefix tools/cspmu/cmd/stat/,columns.c spread.c)) $(METRICS) $(LIBCSPMU) $(COMMON)
	@echo "  LINK    $@"
	@mkdir -p $(@D) && $(LINK) -o $@ $^ $(COMMON_LIBS)

bench-stat: guest
	@PYTHONPATH=selftests/lab $(PYTHON) selftests/stat/bench_stat.py $(BENCH_FLAGS)

.PHONY: bench-stat
