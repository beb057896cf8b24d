# SPDX-License-Identifier: GPL-2.0-only
"""The tarball of "make portable", in a home directory of an emulated server with only a glibc."""

import json
import re
import shutil
import subprocess

import pytest

from boot_support import MASKED_BYTES, PMU, TRAFFIC
from clean_root import ARCHIVES, VERSION
from cspmu_lab.cache import step
from cspmu_lab.userland import USER

NAME = f"cspmu-{VERSION}-arm64"
HOME = "/home/a user"


@pytest.fixture(scope="module", params=ARCHIVES, ids=lambda debian: f"glibc of Debian {debian}")
def node(request, lab, build):
    """Return a function that runs cspmu where nothing else is installed, and gives its output."""
    def unpack(into):
        ARCHIVES[request.param]("arm64").unpack(["libc6"], into)
        for converters in list(into.glob("usr/lib/*/gconv")):
            shutil.rmtree(converters)

    glibc = step(f"glibc-{request.param}-arm64", unpack)
    guest = lab.boot("grace")
    top = f"/tmp/node-{request.param}"
    shutil.copy(build / f"{NAME}.tar.gz", guest.shared)
    guest.output(f"""set -e
        cp -R {glibc} {top}; cd {top}; [ -e lib ] || ln -s usr/lib lib
        mkdir -p proc sys dev .'{HOME}' lab; cp /lab/lab-traffic /busybox/busybox lab
        for name in proc sys dev; do mount --rbind /$name $name; done
        tar -C .'{HOME}' -xzf $LAB_SHARED/{NAME}.tar.gz; chown -R user .'{HOME}'
        ln -s busybox lab/sh; echo 0 >/proc/sys/kernel/perf_event_paranoid""")

    def cspmu(*words, user=USER):
        return guest.output(["env", "-i", "PATH=/lab", "/usr/sbin/chroot",
                             f"--userspec={user}:{user}", top,
                             f"{HOME}/{NAME}/bin/cspmu", *words])

    return cspmu


def test_it_counts_records_and_reports(node):
    """Only root can send the lab's traffic."""
    event = f"{PMU}/rd_bytes_loc,root_port=0x3/"
    rows = node("stat", "--json", "-e", event, "--", "sh", "-c", TRAFFIC, user=0)
    assert sum(json.loads(row)["count"] for row in rows.splitlines()) == MASKED_BYTES

    recording = f"{HOME}/perf.data"
    node("record", "-o", recording, "-e", event, "--", "sh", "-c", TRAFFIC, user=0)
    assert re.search(rf"\b{MASKED_BYTES}\b", node("report", "--json", "-i", recording, user=0))


def test_it_needs_no_root(node):
    assert VERSION in node("report", "--version")
    rows = node("stat", "--json", "-e", f"{PMU}/cycles/", "--", "sh", "-c", ":")
    assert json.loads(rows)["count"] > 0


def test_no_file_needs_a_newer_glibc_or_smaller_pages(build, tmp_path):
    subprocess.run(["tar", "-C", tmp_path, "-xf", build / f"{NAME}.tar.gz"], check=True)
    assert [path.name for path in tmp_path.iterdir()] == [NAME]
    top = tmp_path / NAME
    files = [*top.glob("bin/*"), *top.glob("lib/cspmu/*"), top / "lib/libcspmu.so.1"]
    headers = subprocess.run(["readelf", "-W", "--segments", "--version-info", *files], check=True,
                             capture_output=True, text=True).stdout
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", headers))) <= 31
    assert set(re.findall(r"^ +LOAD .* (\w+)$", headers, re.M)) == {"0x10000"}
    assert len(list(top.glob("lib/cspmu/libcapstone.so.*"))) == 1, "the reporter loads it late"
