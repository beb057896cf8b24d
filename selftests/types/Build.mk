# SPDX-License-Identifier: GPL-2.0-only
# What the tests of data types need, and the count of a real program's typed accesses.

NEED_types-tests := clang qemu-user binutils
CHECK_NEEDS += $(O)/need/types-tests
BENCHMARKS += bench-types

bench-types: $(O)/cspmu-report | $(addprefix $(O)/need/,lab check report-tests)
	@CSPMU_BUILD=$(abspath $(O)) PYTHONPATH=selftests/lab:selftests/report:selftests/trace \
		$(PYTHON) selftests/types/bench_types.py

.PHONY: bench-types
