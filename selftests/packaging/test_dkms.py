# SPDX-License-Identifier: GPL-2.0-only
"""What "make install" and "make uninstall" keep and remove, with Debian 11's and Debian 13's DKMS.

The kernels' headers are stand-ins, which compile one small file as the module.
"""

import os
import re

import pytest

from clean_root import OURS_FIRST, VERSION, CleanRoot

RUNNING = os.uname().release
NEWER = "99.0.0-newer"
BLACKLIST = "".join(f"blacklist {name}\n"
                    for name in ("arm_cspmu_module", "nvidia_cspmu", "ampere_cspmu"))


@pytest.fixture(scope="module", params=[11, 13], ids=["DKMS-2.8", "DKMS-3"])
def debian(request):
    # Debian 13 leaves it to a kernel's headers to bring the compiler.
    with CleanRoot(request.param, ["dkms"] if request.param == 11 else ["dkms", "gcc"]) as clean:
        for release in (RUNNING, NEWER):
            clean.add_kernel(release)
            clean.add_stand_in_headers(release, "gcc -c driver/edition.c -o cspmu.ko")
            # DKMS 3 takes a kernel that is left without modules for removed.
            clean.output(f"gcc -c -x c /dev/null -o /lib/modules/{release}/kernel/other.ko")
        clean.unpack_source("/root")
        yield clean


@pytest.fixture
def system(debian):
    yield debian
    debian.output("rm -rf /usr/src/cspmu-* /var/lib/dkms/cspmu /lib/modules/*/updates "
                  "/etc/modprobe.d/cspmu.conf /usr/lib/modprobe.d/cspmu.conf")


def make(system, words, edition=None, tree=f"/root/cspmu-{VERSION}"):
    """Run make for the driver, whose source is first changed to be this edition."""
    if edition:
        text = "#error" if edition == "broken" else f'char edition[] = "edition={edition}";'
        (system.top / tree.lstrip("/") / "driver/edition.c").write_text(text + "\n")
    return system.run(f"make -C {tree} PARTS=driver {words}")


def succeed(*arguments, **options):
    result = make(*arguments, **options)
    assert result.returncode == 0, result.stdout
    return result.stdout


def editions(system):
    """Which module the running and the newer kernel would load."""
    def edition(release):
        module = system.module(release)
        return module and re.search(rb"edition=(\w+)", module.read_bytes())[1].decode()

    return edition(RUNNING), edition(NEWER)


def registered(system):
    return sorted(set(re.findall(r"^cspmu\W+([^\s,:]+)", system.output("dkms status"), re.M)))


def test_a_module_stays_until_its_replacement_is_installed(system):
    succeed(system, "install", "first")
    succeed(system, "install")
    assert editions(system) == ("first", "first")
    assert registered(system) == [VERSION]
    assert system.modprobe_settings() == OURS_FIRST
    before = system.ours()

    failure = make(system, "install", "broken")
    assert failure.returncode and "#error" in failure.stdout
    assert editions(system) == ("first", "first")
    assert system.ours() == before

    succeed(system, f"install KVER={NEWER}", "second")
    assert editions(system) == ("first", "second")

    succeed(system, "install")
    assert editions(system) == ("second", "second")
    assert registered(system) == [f"{VERSION}+1"]
    assert not (system.top / f"usr/src/cspmu-{VERSION}").exists()

    succeed(system, "uninstall PREFIX=/usr")
    assert system.ours() == []


def test_a_first_installation_that_fails_leaves_nothing(system):
    assert make(system, "install", "broken").returncode
    assert system.ours() == []


def test_installing_again_brings_back_a_deleted_module(system):
    succeed(system, f"install KVER={RUNNING}", "first")
    system.output(f"rm -r /lib/modules/{RUNNING}/updates")
    succeed(system, f"install KVER={RUNNING}")
    assert editions(system) == ("first", None)


@pytest.mark.parametrize("is_installed", [False, True], ids=["alone", "over our copy"])
def test_the_user_s_tree_in_usr_src_is_left_as_it_is(system, is_installed):
    if is_installed:
        succeed(system, f"install KVER={RUNNING}", "first")
    tree = system.unpack_source("/usr/src")
    system.output(f"echo mine >{tree}/notes; echo 'char e[] = \"edition=mine\";' "
                  f">{tree}/driver/edition.c")
    listing = f"find {tree} -type f ! -name .installed -exec sha256sum {{}} + | sort"
    before = system.output(listing)
    succeed(system, f"install KVER={RUNNING}", tree=tree)
    assert editions(system) == ("mine", None)
    succeed(system, "uninstall", tree=tree)
    assert system.output(listing) == before
    assert all(name.startswith(tree + "/") or name == tree for name in system.ours())


def test_an_earlier_blacklist_goes_and_the_user_s_own_lines_stay(system):
    (system.top / "usr/lib/modprobe.d/cspmu.conf").write_text(BLACKLIST)
    mine = system.top / "etc/modprobe.d/cspmu.conf"
    mine.write_text("options cspmu dyndbg\n")
    succeed(system, f"install KVER={RUNNING}", "first")
    assert system.modprobe_settings() == ["options cspmu dyndbg", *OURS_FIRST]
    succeed(system, "uninstall")
    assert mine.read_text() == "options cspmu dyndbg\n"
    assert system.ours() == ["/etc/modprobe.d/cspmu.conf"]


def test_root_leaves_no_file_of_its_own_in_a_user_s_build(system):
    """The root's owners last for one script only."""
    roots = system.output(f"cd /root/cspmu-{VERSION}; chown -R 1000 .; "
                          "mkdir build; touch build/made-by-root; "
                          "make -s install PARTS=driver DESTDIR=/root/stage; find . -user root")
    assert "./" not in roots


def test_dkms_takes_a_checkout_s_version_from_its_file(system):
    system.output(f"cp -R /root/cspmu-{VERSION} /root/next; echo 98.7 >/root/next/VERSION; "
                  "dkms add /root/next; rm -r /root/next")
    assert registered(system) == ["98.7"]
    assert "dkms remove --all cspmu/98.7" in succeed(system, "uninstall")
    assert registered(system) == ["98.7"]
