# SPDX-License-Identifier: GPL-2.0-only
# What the tests of doctor, top, export, the completion and the README need.

NEED_ops := tmux systemd kmod openssl strace valgrind
CHECK_NEEDS += $(O)/need/ops $(O)/prometheus
# The README runs cspmu-report in a guest, which "make guest" leaves out.
CHECK_NEEDS += arm64

$(O)/prometheus:
	@selftests/ops/unpack-prometheus $(CACHE)/prometheus
	@mkdir -p $(@D) && ln -sfn $(CACHE)/prometheus/usr/bin $@
