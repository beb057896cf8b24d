# SPDX-License-Identifier: GPL-2.0-only
# Installation, and the Debian and RPM packages; see Documentation/use/install.rst.

PARTS ?= command report library driver
BINDIR ?= $(PREFIX)/bin
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
UNITDIR ?= $(PREFIX)/lib/systemd/system
# By default, the folder below PREFIX that $(PYTHON) would search.
PYTHONDIR ?=
# modprobe reads no other prefix.
MODPROBEDIR ?= $(if $(filter /usr /usr/,$(PREFIX)),/usr/lib,/etc)/modprobe.d

PRODUCTS_command := $(O)/cspmu man
PRODUCTS_report := $(O)/cspmu-report man
PRODUCTS_library := $(LIBCSPMU) $(LIBCSPMU_SHARED) $(O)/libcspmu.pc

NEEDS_OF_command := perfdata cspmu man
NEEDS_OF_report := perfdata report man
NEEDS_OF_library := python
NEED_python := python3
NEEDS_OF_parts := $(foreach part,$(PARTS),$(NEEDS_OF_$(part)))

INSTALLER = SONAME=$(LIBCSPMU_SONAME) $(call settings,O VERSION PARTS KVER DESTDIR PREFIX BINDIR \
	LIBDIR INCLUDEDIR DATADIR UNITDIR MODPROBEDIR PYTHON PYTHONDIR) packaging/install

parts: $(foreach part,$(PARTS),$(PRODUCTS_$(part)))

# What can be refused is refused before the build.
install:
	@$(INSTALLER) check
	+@$(MAKE) --no-print-directory parts; status=$$?; \
		$(call settings,O) packaging/return-build; exit $$status
	@$(INSTALLER) install

uninstall:
	@$(INSTALLER) uninstall

TARBALL := $(O)/cspmu-$(VERSION).tar.gz
DISTRIBUTED := Makefile Kbuild VERSION dkms.conf LICENSE LICENSES README.md CHANGELOG.md \
	Documentation contrib debian driver models packaging scripts selftests setup.cfg tools

dist:
	@mkdir -p $(O)
	@echo "  TAR     $(TARBALL)"
	@tar -czf $(TARBALL) --sort=name --owner=0 --group=0 --transform 's,^,cspmu-$(VERSION)/,S' \
		--exclude=__pycache__ --exclude='*.o' --exclude='.*.cmd' --exclude='.*.d' \
		$(wildcard $(DISTRIBUTED))

PORTABLE := $(O)/cspmu-$(VERSION)-arm64.tar.gz
CHECK_NEEDS += portable

# The root that builds it cannot fetch, so libperf's source comes first.
portable: | $(O)/need/lab
	@$(LAB) path linux-source >/dev/null
	@mkdir -p $(O)/portable
	@PYTHONPATH=selftests/lab MAKEFLAGS= $(PYTHON) packaging/in_debian_11.py $(O) \
		packaging/build-portable $(O)/portable $(PORTABLE) $(JOBS)
	@echo "  TAR     $(PORTABLE)"

NEED_deb := build-essential debhelper dh-dkms dh-python $(NEED_perfdata) $(NEED_cspmu) $(NEED_report) $(NEED_man)
NEED_rpm := rpm $(NEED_perfdata) $(NEED_cspmu) $(NEED_report) $(NEED_man)
NEED_packaging-tests := openssl gfortran
CHECK_NEEDS += $(O)/need/rpm $(O)/need/packaging-tests
BUILD_DEB = MAKEFLAGS= CSPMU_CACHE=$(call quote,$(CACHE)) packaging/build-deb $(TARBALL) $(O)/deb

# arm64 is cross-built unless it is this machine's own architecture.
deb: deb-native $(if $(filter aarch64,$(shell uname -m)),,deb-arm64)
	@ls $(O)/deb/*.deb

deb-native: dist | $(O)/need/deb $(O)/need/compiler
	@$(BUILD_DEB) native

deb-arm64: dist
	@$(BUILD_DEB) arm64

# On Debian, rpm's database is empty, so it cannot see the build dependencies.
rpm: dist $(LIBPERF) | $(O)/need/rpm
	@rm -rf $(O)/rpm
	@MAKEFLAGS= rpmbuild -ta $(TARBALL) --define '_topdir $(abspath $(O))/rpm' \
		$$([ ! -e $(O)/libperf/source ] || echo --with libperf_source) \
		--define 'libperf_source $(abspath $(O))/libperf/source' \
		$$([ ! -e /etc/debian_version ] || echo --nodeps) $(RPMFLAGS)

# Minutes of building, so not a part of "make check".
check-packages: deb rpm | $(O)/need/lab $(O)/need/check
	@scripts/need lintian
	@CSPMU_BUILD=$(abspath $(O)) $(PYTHON) -m pytest selftests/packaging/check_packages.py

.PHONY: parts install uninstall dist portable deb deb-native deb-arm64 rpm check-packages
