# SPDX-License-Identifier: GPL-2.0-only
# The benchmark of a report on many hosts. HOSTS=100 makes it smaller.

BENCHMARKS += bench-hosts

bench-hosts: $(O)/cspmu-report | $(O)/need/report-tests
	@CSPMU_BUILD=$(abspath $(O)) PYTHONPATH=selftests/report:selftests/record \
		$(PYTHON) selftests/views/bench_hosts.py $(HOSTS)

.PHONY: bench-hosts
