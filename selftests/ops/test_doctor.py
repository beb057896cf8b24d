# SPDX-License-Identifier: GPL-2.0-only
"""Each case that doctor tells apart, on a made-up copy of a machine's files."""

import json
import lzma

import pytest
from made_up_machine import APMT, DEVICE, DMI, HEADER, MODULE, MODULES, NODE, Machine, module_image


@pytest.fixture
def machine(build, tmp_path):
    # The name would upset a careless glob.
    return Machine(build / "sanitized/cspmu", tmp_path / "root [1]{a,b}")


def test_healthy(machine):
    machine.bind("cspmu")
    machine.expect("", 0)
    assert "cspmu owns the devices" in machine.run("doctor", "--root", machine.root).stdout


def test_not_arm(machine):
    machine.remove(APMT, DEVICE)
    machine.write({"proc/sys/kernel/arch": "x86_64\n"})
    assert "x86_64" in machine.expect("not-arm", 1)["message"]


@pytest.mark.parametrize("path, text", [
    (f"{DMI}/sys_vendor", "QEMU\n"),
    (f"{DMI}/sys_vendor", "Amazon EC2\n"),
    (f"{DMI}/product_name", "Virtual Machine\n"),
    ("sys/hypervisor/type", "xen\n"),
    ("sys/firmware/devicetree/base/compatible", "first\0linux,dummy-virt\0"),
])
def test_virtual_machine(machine, path, text):
    machine.write({path: text})
    machine.expect("module-not-loaded", 1)
    machine.remove(APMT, DEVICE)
    machine.expect("virtual-machine", 1)


def test_a_cloud_s_bare_metal_is_no_virtual_machine(machine):
    machine.remove(APMT, DEVICE)
    machine.write({f"{DMI}/sys_vendor": "Amazon EC2\n", f"{DMI}/product_name": "c7g.metal\n"})
    machine.expect("no-firmware-pmus", 1)


def test_no_pmus_in_firmware(machine):
    machine.remove(DEVICE)
    machine.write({APMT: HEADER})
    assert "APMT" in machine.expect("no-firmware-pmus", 1)["message"]
    machine.remove("sys/firmware")
    machine.expect("firmware-hidden", 1)
    machine.write({"sys/firmware/devicetree/base/compatible": "some,board\0"})
    assert "device tree" in machine.expect("no-firmware-pmus", 1)["message"]


def test_linux_6_1_has_a_table_but_no_devices(machine):
    machine.remove(DEVICE)
    assert machine.expect("module-not-loaded", 1)["fix"] == "sudo modprobe cspmu"


def test_device_tree_has_devices_but_no_table(machine):
    machine.remove(APMT, DEVICE)
    machine.write({"sys/bus/platform/devices/1000.pmu/modalias":
                   "of:NpmuT(null)Carm,coresight-pmu"})
    machine.expect("module-not-loaded", 1)


def test_module_not_installed(machine):
    machine.remove(MODULE, "usr/src")
    assert "cspmu install &&" in machine.expect("module-not-installed", 1)["fix"]


def test_module_not_built(machine):
    machine.remove(MODULE)
    assert (machine.expect("module-not-built", 1)["fix"]
            == "sudo dkms install --force cspmu/1.2.3 && sudo modprobe cspmu")
    machine.remove(f"{MODULES}/build")
    assert "install linux-headers-$(uname -r)" in machine.expect("module-not-built", 1)["fix"]
    machine.remove("etc/debian_version")
    assert "dnf install kernel-devel" in machine.expect("module-not-built", 1)["fix"]


@pytest.mark.parametrize("release, package", [
    ("5.14.0-503.el9_5.aarch64+64k", "kernel-64k-devel-5.14.0-503.el9_5.aarch64"),
    ("5.14.0-503.el9_5.aarch64+64k-debug", "kernel-64k-debug-devel-5.14.0-503.el9_5.aarch64"),
    ("5.15.0-300.el9uek.aarch64", "kernel-uek-devel-$(uname -r)"),
])
def test_headers_are_those_of_the_kernel_s_flavour(machine, release, package):
    machine.remove("etc/debian_version")
    machine.write({"proc/sys/kernel/osrelease": release + "\n"})
    assert machine.expect("module-not-built", 1)["fix"].startswith(f"sudo dnf install {package} &&")


def test_the_version_to_build_is_the_newest_that_dkms_has(machine):
    machine.remove(MODULE)
    machine.write({f"var/lib/dkms/cspmu/1.2.3+{n}/source/dkms.conf": "" for n in (9, 10)})
    assert "cspmu/1.2.3+10 " in machine.expect("module-not-built", 1)["fix"]


def test_module_built_for_another_kernel(machine):
    machine.write({MODULE: module_image("6.1.0-9-arm64")})
    assert "6.1.0-9-arm64" in machine.expect("module-not-built", 1)["message"]
    machine.remove(MODULE, "usr/src")
    machine.write({"lib/modules/6.1.0-9-arm64/extra/cspmu.ko.xz": ""})
    machine.expect("module-not-built", 1)


def test_module_missing_from_the_index(machine):
    machine.remove(MODULE)
    machine.depmod()
    machine.write({MODULE: module_image()})
    assert machine.expect("module-not-loaded", 1)["fix"] == "sudo depmod && sudo modprobe cspmu"


@pytest.mark.parametrize("suffix", ["", ".xz"])
def test_secure_boot_without_the_key(machine, suffix):
    machine.remove(MODULE)
    machine.write({MODULE + suffix: lzma.compress(module_image()) if suffix else module_image()})
    machine.depmod()
    machine.secure_boot()
    assert "mokutil --import /var/lib/dkms/mok.pub" in machine.expect("secure-boot", 1)["fix"]
    machine.remove("sys/kernel/security")
    machine.expect("secure-boot", 1)


def test_secure_boot_with_the_key(machine):
    machine.secure_boot(enrolled=b"\x30\0the key")
    machine.expect("module-not-loaded", 1)
    machine.write({MODULE: module_image(signed=False)})
    fix = machine.expect("secure-boot", 1)["fix"]
    assert "dkms install" in fix and "mokutil" not in fix


def test_a_compressed_module_is_examined_too(machine):
    machine.secure_boot(enrolled=b"\x30\0the key")
    machine.remove(MODULE)
    machine.write({MODULE + ".xz": lzma.compress(module_image(signed=False))})
    assert "not signed" in machine.expect("secure-boot", 1)["message"]


def test_secure_boot_without_a_lockdown_refuses_nothing(machine):
    machine.secure_boot()
    machine.write({"sys/kernel/security/lockdown": "[none] integrity confidentiality\n"})
    machine.expect("module-not-loaded", 1)


def test_module_loaded_without_pmus(machine):
    machine.write({"sys/module/cspmu/initstate": "live\n"})
    machine.expect("devices-refused", 1)


def test_arm_cspmu_owns_the_devices(machine):
    machine.bind("arm-cs-arch-pmu")
    assert "initcall_blacklist=arm_cspmu_init" in machine.expect("arm-cspmu-owns", 0)["fix"]
    machine.write({f"sys/module/{name}/initstate": "live\n"
                   for name in ("arm_cspmu_module", "nvidia_cspmu")})
    switch = "sudo rmmod nvidia_cspmu arm_cspmu_module && sudo modprobe cspmu"
    assert machine.expect("arm-cspmu-owns", 0)["fix"] == switch
    machine.remove(MODULE, "usr/src")
    assert machine.expect("arm-cspmu-owns", 0)["fix"].endswith(f"cspmu install && {switch}")


def test_the_kernel_s_driver_stands_in_after_a_failed_build(machine):
    machine.remove(MODULE)
    machine.install_theirs()
    assert "sudo modprobe nvidia_cspmu" in machine.expect("module-not-built", 1)["message"]
    machine.install_theirs("arm_cspmu_module", "nvidia_cspmu")
    machine.bind("arm-cs-arch-pmu")
    assert "because the cspmu module is not built" in machine.expect("arm-cspmu-owns", 0)["message"]


@pytest.mark.parametrize("loaded", [[], ["arm_cspmu_module"]])
def test_the_vendor_s_module_is_all_that_it_takes(machine, loaded):
    machine.remove(MODULE, "usr/src")
    machine.install_theirs(*loaded)
    assert machine.expect("vendor-module-not-loaded", 1)["fix"] == "sudo modprobe nvidia_cspmu"
    machine.write({APMT: HEADER.replace(b"NVIDIA", b"Ampere") + NODE,
                   "sys/devices/system/cpu/cpu0/regs/identification/midr_el1":
                       "0x00000000c00fac30\n"})
    assert machine.expect("vendor-module-not-loaded", 1)["fix"] == "sudo modprobe ampere_cspmu"


def test_old_firmware_leaves_the_kernel_s_driver_without_pmus(machine):
    machine.install_theirs("arm_cspmu_module")
    machine.write({"sys/bus/acpi/devices/ACPI0010:00/uid": f"{0x10000000}\n"})
    finding = machine.expect("old-firmware", 1)
    assert finding["fix"] == "sudo modprobe cspmu" and "probably" not in finding["message"]
    machine.write({"sys/bus/acpi/devices/ACPI0010:01/uid": "36\n"})
    machine.expect("vendor-module-not-loaded", 1)
    machine.install_theirs("nvidia_cspmu")
    machine.expect("devices-refused", 1)
    # Without root the table cannot be read, and only the chip points to the firmware.
    machine.remove(APMT)
    machine.write({"sys/devices/soc0/soc_id": "jep106:036b:0241\n"})
    assert "probably" in machine.expect("old-firmware", 1)["message"]


def test_a_blacklist_switches_the_fallback_off(machine):
    machine.bind("cspmu")
    machine.install_theirs("arm_cspmu_module")
    machine.write({"etc/modprobe.d/a.conf": "# blacklist arm_cspmu_module\n",
                   "var/lib/dkms/cspmu/1.2.3/source/dkms.conf": ""})
    machine.expect("", 0)
    machine.write({"etc/modprobe.d/b.conf": "options x y\n blacklist\tarm-cspmu-module\n"})
    assert "/etc/modprobe.d/b.conf" in machine.expect("fallback-blacklisted", 0)["fix"]
    machine.write({"etc/modprobe.d/b.conf": "",
                   "lib/modprobe.d/b.conf": "blacklist arm_cspmu_module\n"})
    machine.expect("", 0)


def test_jetson_is_left_to_nvidia_s_driver(machine):
    machine.install_theirs("cspmu")
    machine.write({"sys/firmware/devicetree/base/compatible": "nvidia,p4071\0nvidia,tegra264\0"})
    assert machine.expect("jetson", 1)["fix"] == "sudo modprobe nvidia_cspmu"
    machine.bind("arm-cs-arch-pmu", "nvidia_ucf_pmu_0", "2cf1036b")
    assert "nvidia_ucf_pmu_0" in machine.expect("jetson", 0)["message"]


def test_tegra410_under_grace_s_names(machine):
    machine.bind("arm-cs-arch-pmu", "nvidia_pcie_pmu_0", "1030136b")
    message = machine.expect("arm-cspmu-owns wrong-names", 1)["message"]
    assert "of NVIDIA Grace" in message and "is NVIDIA Tegra410's" in message


@pytest.mark.parametrize("name, identifier, proper", [
    ("nvidia_uncore_pmu_0", "2cf2036b", "nvidia_ucf_pmu"),
    ("arm_cspmu_mc_0", "a16", "ampere_mcu_pmu"),
])
def test_old_driver_with_generic_names(machine, name, identifier, proper):
    machine.bind("arm-cs-arch-pmu", name, identifier)
    message = machine.expect("arm-cspmu-owns generic-names", 0)["message"]
    assert name in message and proper in message


def test_an_unknown_pmu_is_not_blamed_on_the_driver(machine):
    machine.bind("cspmu", "nvidia_uncore_pmu_0", "7770036b")
    assert "7770036b" in machine.expect("unknown-pmus", 0)["message"]


@pytest.mark.parametrize("paranoid, capabilities, fault", [
    (2, 0, "no-permission"), (1, 0, "no-permission"), (0, 0, ""), (-1, 0, ""),
    (2, 1 << 38, ""), (3, 1 << 21, ""), (4, 1 << 37, "no-permission"),
])
def test_permission(machine, paranoid, capabilities, fault):
    machine.bind("cspmu")
    machine.write({"proc/sys/kernel/perf_event_paranoid": f"{paranoid}\n",
                   "proc/self/status": f"CapEff:\t{capabilities:016x}\n"})
    machine.expect(fault, 1 if fault else 0)


def test_a_perf_that_does_not_run_is_no_fault(machine):
    machine.bind("cspmu")
    machine.write({"perf": "#!/bin/sh\necho WARNING: perf not found for this kernel\n"})
    (machine.root / "perf").chmod(0o755)
    for perf in machine.root / "perf", "absent":
        result = machine.run("doctor", "--root", machine.root, "--perf", perf)
        assert result.returncode == 0 and "no working perf" in result.stdout


@pytest.mark.parametrize("command", ["list", "stat", "top", "export"])
def test_other_commands_give_the_same_line(machine, command):
    finding = machine.expect("module-not-loaded", 1)
    said = machine.run("doctor", "--sysfs", machine.root / "sys", "--json").stdout.splitlines()[-1]
    result = machine.run(command, "--sysfs", machine.root / "sys")
    assert (result.returncode, result.stdout) == (1, "")
    assert f"cspmu: {json.loads(said)['message']}; fix: {finding['fix']}\n" in result.stderr


def test_report_describes_the_hardware_and_not_its_owner(machine):
    machine.bind("cspmu")
    machine.write({name: "SECRET\n" for name in (
        "proc/sys/kernel/hostname", "etc/hostname", "etc/machine-id", "proc/cmdline",
        f"{DMI}/product_serial", f"{DMI}/board_serial", f"{DMI}/product_uuid",
        f"{DMI}/chassis_asset_tag", "sys/devices/soc0/serial_number")})
    machine.write({f"{DMI}/product_name": "Grace\x1b[2J box\n"})
    assert machine.run("doctor", "--root", machine.root, "--report").returncode == 0
    report = (machine.root.parent / "cspmu-doctor.txt").read_text()
    assert "SECRET" not in report
    assert "Grace\\x1b[2J box" in report
    assert ("node id=7 type=4 flags=0x2 primary=0x0 secondary=0x3 page0=0x3802ca0000 page1=0x0 "
            "interrupt=566 interrupt_flags=0x0 affinity=36 implementer=0x0\n") in report
    assert "nvidia_scf_pmu_0 identifier=2cf0036b alias=nvidia_scf_0 counters=6\n" in report


@pytest.mark.parametrize("tail", [NODE[:20], b"\0" * 56, b"\xff\xff" + NODE, b"\1"])
def test_report_survives_a_damaged_table(machine, tail):
    machine.write({APMT: HEADER + NODE + tail})
    result = machine.run("doctor", "--root", machine.root, "--report", "-")
    assert result.returncode == 0
    assert "node id=7" in result.stdout and "damaged node at offset 92" in result.stdout


@pytest.mark.parametrize("words, status, text", [
    (["--root", "absent"], 1, "No such file"),
    (["--report", "/dev/full"], 1, "No space left"),
    (["--report", "absent/report"], 1, "cannot write absent/report"),
    (["--nonsense"], 2, "--nonsense"),
    (["word"], 2, "word"),
])
def test_refusals(machine, words, status, text):
    result = machine.run("doctor", "--root", machine.root, *words)
    assert result.returncode == status and text in result.stderr
