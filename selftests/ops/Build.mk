# SPDX-License-Identifier: GPL-2.0-only
# What the tests of doctor, top, export and the completion need.

NEED_ops := tmux systemd
CHECK_NEEDS += $(O)/need/ops $(O)/prometheus

$(O)/prometheus:
	@selftests/ops/unpack-prometheus $(CACHE)/prometheus
	@mkdir -p $(@D) && ln -sfn $(CACHE)/prometheus/usr/bin $@
