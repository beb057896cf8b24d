# SPDX-License-Identifier: GPL-2.0-only

# The tests of "cspmu report --html" use its page in a browser.
NEED_browser := chromium chromium-driver python3-selenium
CHECK_NEEDS += $(O)/need/browser

# Makes the manual's picture again.
page-picture: $(O)/cspmu-report | $(O)/need/browser $(O)/need/check
	@CSPMU_BUILD=$(abspath $(O)) PYTHONPATH=selftests/record:selftests/report \
		$(PYTHON) selftests/page/picture.py Documentation/use/page.png

BENCHMARKS += bench-page
bench-page: $(O)/cspmu-report | $(O)/need/browser $(O)/need/check
	@CSPMU_BUILD=$(abspath $(O)) PYTHONPATH=selftests/record:selftests/report \
		$(PYTHON) selftests/page/bench_page.py

.PHONY: page-picture bench-page
