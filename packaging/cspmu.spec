# SPDX-License-Identifier: GPL-2.0-only
# Documentation/use/install.rst says how far this has been tested.

# --without report: leave out cspmu-report, and with it the decoder libraries.
%bcond_without report
# --without opencsd: do not require OpenCSD, without which cspmu-report reads no CoreSight trace.
%bcond_without opencsd
# --with libperf_source --define 'libperf_source DIR': build libperf from that Linux source tree.
%bcond_with libperf_source

%{!?_unitdir:%global _unitdir /usr/lib/systemd/system}
%{!?_modprobedir:%global _modprobedir /usr/lib/modprobe.d}
%global handover %{_libexecdir}/cspmu/handover
%global settings PREFIX=%{_prefix} LIBDIR=%{_libdir} UNITDIR=%{_unitdir} MODPROBEDIR=%{_modprobedir} PARTS='command library driver %{?with_report:report}'

Name:           cspmu
Version:        0.3.0
Release:        1%{?dist}
Summary:        Measure memory, PCIe and link traffic on Arm servers
License:        GPL-2.0-only
Source0:        cspmu-%{version}.tar.gz
ExclusiveArch:  aarch64 x86_64

BuildRequires:  gcc make python3 python3-docutils systemd-rpm-macros
BuildRequires:  kmod-devel ncurses-devel
%if %{without libperf_source}
BuildRequires:  libperf-devel
%endif
%if %{with report}
BuildRequires:  binutils-devel capstone-devel elfutils-devel libtraceevent-devel libzstd-devel
%if %{with opencsd}
BuildRequires:  opencsd-devel
%endif
%endif
Requires:       kmod-libs
%if %{with report}
Recommends:     cspmu-report
%endif
%ifarch aarch64
Recommends:     cspmu-dkms
%endif

%description
CoreSight PMUs are counters outside the CPU cores of NVIDIA Grace, NVIDIA
Tegra410 and AmpereOne servers. The cspmu command turns them into bandwidth
and latency by socket and by device. It counts with the driver in cspmu-dkms
or with the kernel's arm_cspmu.

%package dkms
Summary:        Driver for the CoreSight PMUs of Arm servers (DKMS source)
BuildArch:      noarch
Requires:       dkms gcc kmod make
Requires(posttrans): dkms
Requires(preun): dkms

%description dkms
DKMS builds this module for each kernel whose kernel-devel or kernel-64k-devel
package is installed. It is tried before the kernel's arm_cspmu driver, which
still gets the counters whenever this module cannot load.

%package report
Summary:        Reader of perf.data files for cspmu
Requires:       capstone

%description report
The program behind "cspmu report". It shows the counts, samples and CoreSight
trace in recordings of cspmu and perf.

%package -n libcspmu
Summary:        Encoder of perf events for Arm CoreSight PMUs
License:        GPL-2.0-only OR MIT

%description -n libcspmu
libcspmu turns the named fields of an event into a perf_event_attr and back,
and gives a reason for each event that it refuses. It also has the markers with
which a program names its phases for cspmu.

%package -n libcspmu-devel
Summary:        Development files of libcspmu
License:        GPL-2.0-only OR MIT
Requires:       libcspmu%{?_isa} = %{version}-%{release}

%description -n libcspmu-devel
The header, the Fortran module, the pkg-config file and examples of libcspmu.

%package -n python3-cspmu
Summary:        Region markers of cspmu for Python
License:        GPL-2.0-only OR MIT
BuildArch:      noarch
Requires:       libcspmu = %{version}-%{release}

%description -n python3-cspmu
A context manager and a decorator that name the phases of a Python program,
so that cspmu can show the traffic of each.

%prep
%setup -q

%build
%{?set_build_flags}
%{?with_libperf_source:export LIBPERF_SOURCE='%{libperf_source}'}
%make_build parts %{settings}

%install
%make_install %{settings}
rm %{buildroot}%{_libdir}/libcspmu.a
# rpm keeps its own lists, and "make uninstall" must not take these files for its own.
find %{buildroot} -name '.installed*' -delete
install -D packaging/handover %{buildroot}%{handover}

# The new program lacks the capability that "cspmu allow" gave the old one.
%posttrans
%{_bindir}/cspmu allow --restore || :

%preun
%{?systemd_preun:%systemd_preun cspmu-export.service}

%postun
%{?systemd_postun_with_restart:%systemd_postun_with_restart cspmu-export.service}

# After the old package's preun, which would remove a new module of the same version.
%posttrans dkms
dkms status cspmu/%{version} | grep -q . || dkms add cspmu/%{version}
for headers in /lib/modules/*/build/Makefile; do
    [ -e "$headers" ] || continue
    kernel=$(basename "${headers%%/build/Makefile}")
    dkms build --force cspmu/%{version} -k "$kernel" &&
        dkms install --force cspmu/%{version} -k "$kernel"
done
%{handover} refresh-initramfs
%{handover} take

%preun dkms
dkms remove --all cspmu/%{version} || :
if [ "$1" -eq 0 ]; then
    %{handover} refresh-initramfs
    %{handover} give-back
fi

%{?ldconfig_scriptlets:%ldconfig_scriptlets -n libcspmu}

%files
%license LICENSE LICENSES/GPL-2.0-only.txt
%doc CHANGELOG.md Documentation/use Documentation/reference
%{_bindir}/cspmu
%{_datadir}/bash-completion/completions/cspmu
%{_datadir}/cspmu/
%{_mandir}/man1/cspmu*.1*
%{?with_report:%exclude %{_mandir}/man1/cspmu-report.1*}
%{_unitdir}/cspmu-export.service

%files dkms
%license LICENSE LICENSES/*
%doc Documentation/use/install.rst
%{_libexecdir}/cspmu/
%{_modprobedir}/cspmu.conf
/usr/src/cspmu-%{version}/

%if %{with report}
%files report
%license LICENSE LICENSES/GPL-2.0-only.txt
%{_bindir}/cspmu-report
%{_mandir}/man1/cspmu-report.1*
%endif

%files -n libcspmu
%license LICENSE LICENSES/*
%{_libdir}/libcspmu.so.*

%files -n libcspmu-devel
%{_datadir}/doc/libcspmu/
%{_includedir}/cspmu.f90
%{_includedir}/cspmu.h
%{_libdir}/libcspmu.so
%{_libdir}/pkgconfig/libcspmu.pc

%files -n python3-cspmu
%{_prefix}/lib/python3*/*-packages/*

%changelog
* Thu Dec 31 2026 The cspmu maintainers <maintainers@cspmu.example> - 0.3.0-1
- Capacities, regions, clusters, call graphs, and recordings that carry their symbols.
- See CHANGELOG.md for the upgrade steps.

* Wed Dec 30 2026 The cspmu maintainers <maintainers@cspmu.example> - 0.2.0-1
- The kernel's arm_cspmu is no longer blacklisted, and loads whenever our module cannot.
- See CHANGELOG.md for the other changes and the upgrade steps.

* Fri Dec 25 2026 The cspmu maintainers <maintainers@cspmu.example> - 0.1.0-1
- First release.
