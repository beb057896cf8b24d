# SPDX-License-Identifier: GPL-2.0-only
"""A made-up copy of a machine's files, for doctor --root."""

import functools
import json
import lzma
import shutil
import struct
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

RELEASE = "6.12.0-1-arm64"
MODULES = f"lib/modules/{RELEASE}"
MODULE = f"{MODULES}/updates/dkms/cspmu.ko"
APMT = "sys/firmware/acpi/tables/APMT"
PMUS = "sys/bus/event_source/devices"
DEVICE = "sys/bus/platform/devices/arm-cs-arch-pmu.0.auto"
DMI = "sys/class/dmi/id"
NODE = struct.pack("<HBBIQIQQIIIII", 56, 2, 4, 7, 0, 3, 0x3802CA0000, 0, 566, 0, 0, 36, 0)
HEADER = b"APMT" + bytes(6) + b"NVIDIAT241    " + bytes(12)
THEIRS = ["arm_cspmu_module", "nvidia_cspmu", "ampere_cspmu"]


@functools.cache
def module_image(release: str = RELEASE, signed: bool = True) -> bytes:
    """An object with a module's description, signed in the way of the kernel's sign-file."""
    with tempfile.TemporaryDirectory() as folder:
        def run(command: str, text: bytes = b"") -> bytes:
            return subprocess.run(command.split(), input=text, cwd=folder, check=True,
                                  capture_output=True).stdout

        run("as -o image", f'.section .modinfo\n.asciz "vermagic={release} SMP"\n'.encode())
        image = Path(folder, "image").read_bytes()
        if not signed:
            return image
        run("openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key -out cert")
        signature = run("openssl cms -sign -binary -noattr -nocerts -md sha256 -outform DER "
                        "-inkey key -signer cert -in image")
    return (image + signature + struct.pack(">5B3xI", 0, 0, 2, 0, 0, len(signature))
            + b"~Module signature appended~\n")


class Machine:
    """A Grace with one PMU, and the module installed but not loaded."""

    def __init__(self, program: Path, root: Path) -> None:
        self.program, self.root = program, root
        (root / PMUS).mkdir(parents=True)
        self.write({
            "etc/debian_version": "13\n",
            "proc/sys/kernel/arch": "aarch64\n",
            "proc/sys/kernel/osrelease": RELEASE + "\n",
            "proc/sys/kernel/perf_event_paranoid": "2\n",
            "proc/self/status": "Name:\tcspmu\nCapEff:\t000001ffffffffff\n",
            APMT: HEADER + NODE,
            f"{DEVICE}/modalias": "platform:arm-cs-arch-pmu\n",
            "usr/src/cspmu-1.2.3/dkms.conf": "",
            f"{MODULES}/build/Makefile": "",
            f"{MODULES}/kernel/arm_cspmu.ko": module_image(),
            MODULE: module_image(),
        })
        self.depmod()

    def depmod(self) -> None:
        subprocess.run(["/sbin/depmod", "-b", self.root, RELEASE], check=True, capture_output=True)

    def write(self, files: Mapping[str, str | bytes]) -> None:
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def remove(self, *names: str) -> None:
        for path in (self.root / name for name in names):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()

    def add_pmu(self, name: str, identifier: str, files: dict[str, object] | None = None) -> None:
        files = {"type": 12, "identifier": identifier, "format/event": "config:0-32",
                 **(files or {})}
        self.write({f"{PMUS}/{name}/{file}": f"{text}\n" for file, text in files.items()})

    def bind(self, driver: str, name: str = "nvidia_scf_pmu_0",
             identifier: str = "2cf0036b") -> None:
        (self.root / DEVICE / "driver").symlink_to(f"../../drivers/{driver}")
        self.add_pmu(name, identifier)
        if driver == "cspmu":
            self.write({"sys/module/cspmu/initstate": "live\n",
                        f"{PMUS}/{name}/caps/counters": "6\n",
                        f"{PMUS}/{name}/alias": "nvidia_scf_0\n"})

    def install_theirs(self, *loaded: str) -> None:
        """The kernel's driver, as Ubuntu and Red Hat ship it."""
        self.write({f"{MODULES}/kernel/{name}.ko.xz": lzma.compress(module_image())
                    for name in THEIRS})
        self.depmod()
        self.write({f"sys/module/{name}/initstate": "live\n" for name in loaded})

    def secure_boot(self, enrolled: bytes = b"another key") -> None:
        self.write({
            "sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c":
                b"\6\0\0\0\1",
            "sys/kernel/security/lockdown": "none [integrity] confidentiality\n",
            "var/lib/dkms/mok.pub": b"\x30\0the key",
            "sys/firmware/efi/mok-variables/MokListRT": bytes(44) + enrolled,
        })

    def run(self, *words: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run([self.program, *words], capture_output=True, text=True, timeout=60,
                              cwd=self.root.parent)

    def expect(self, faults: str, status: int, *options: str) -> Any:
        """Check the codes of all that is wrong, and return the last finding that is."""
        result = self.run("doctor", "--root", self.root, "--json", *options)
        found = [row for row in map(json.loads, result.stdout.splitlines())
                 if row["status"] != "ok"]
        assert [row["code"] for row in found] == faults.split(), result.stdout
        assert (result.returncode, result.stderr) == (status, "")
        assert all(row["fix"] for row in found)
        return found[-1] if found else None
