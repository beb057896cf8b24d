# SPDX-License-Identifier: GPL-2.0-only
"""Starting an emulated server's drivers as a distribution does, and seeing which one counts."""

import shutil
from pathlib import Path

from clean_root import CleanRoot
from cspmu_lab import apt, kernels
from cspmu_lab.cache import step
from cspmu_lab.guest import Guest

OURS, THEIRS = "cspmu", "arm-cs-arch-pmu"
PMU = "nvidia_pcie_pmu_0"
# Ports 0 and 1 are in the mask 0x3, and port 2 is not.
TRAFFIC = "; ".join(f"lab-traffic send {PMU} port={port} size=256 count={count} >/dev/null"
                    for port, count in ((0, 1000), (1, 200), (2, 30)))
MASKED_BYTES = 1200 * 256


def take_drivers_from(system: CleanRoot, guest: Guest) -> None:
    """Replace a guest's modules and modprobe's settings by those that a root has for its kernel."""
    modules = f"usr/lib/modules/{kernels.release(guest.options.kernel)}"
    shutil.copytree(system.top / modules, guest.shared / "modules",
                    ignore=shutil.ignore_patterns("build"))
    (guest.shared / "settings").write_text("\n".join([*system.modprobe_settings(), ""]))
    guest.output(f"rm -r /etc/modprobe.d/* /{modules}/*; cp -R $LAB_SHARED/modules/* /{modules}; "
                 "cp $LAB_SHARED/settings /etc/modprobe.d/installed.conf")


def _udev() -> Path:
    def unpack(into: Path) -> None:
        apt.trixie("arm64").unpack(["udev"], into, closure=True)

    return step("udev-arm64", unpack) / "usr"


def run_udev(guest: Guest) -> None:
    """Have Debian's udev load the modules that the devices ask for, in parallel, as at boot."""
    libraries = _udev() / "lib/aarch64-linux-gnu"
    guest.output(f"""set -e
        export LD_LIBRARY_PATH+=:{libraries}:{libraries}/systemd PATH+=:{_udev()}/bin
        mkdir -p /etc/udev/rules.d
        cp {_udev()}/lib/udev/rules.d/80-drivers.rules /etc/udev/rules.d
        {_udev()}/lib/systemd/systemd-udevd --daemon --children-max=4 >/tmp/udev.log 2>&1
        udevadm trigger --action=add -s platform -s acpi -s cpu
        udevadm settle --timeout=300
        udevadm control --exit --timeout=300""")


def owner(guest: Guest) -> str:
    """Wait for a PMU, since arm_cspmu probes in the background, and name the PMUs' drivers."""
    pmu = f"/sys/bus/event_source/devices/{PMU}"
    guest.output(f"for _ in $(seq 600); do [ -e {pmu} ] && exit; sleep 0.1; done; exit 1")
    devices = guest.output("echo /sys/bus/platform/drivers/*/arm-cs-arch-pmu.*").split()
    return " and ".join(sorted({Path(device).parent.name for device in devices}))


def count_with_perf(guest: Guest, event: str) -> int:
    """Return perf's count of TRAFFIC."""
    result = guest.run(["perf", "stat", "-a", "-x,", "-e", event, "--", "sh", "-c", TRAFFIC])
    assert result.status == 0, result.stderr
    return sum(int(line.split(",")[0]) for line in result.stderr.splitlines())
