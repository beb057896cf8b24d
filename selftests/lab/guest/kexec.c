// SPDX-License-Identifier: GPL-2.0-only
/*
 * lab-kexec: leave Linux by kexec, for a "kernel" that only switches the machine off.
 *
 * So the PMUs are last seen exactly as a new kernel would find them.
 */
#include <err.h>
#include <linux/kexec.h>
#include <stdint.h>
#include <sys/reboot.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Anywhere in memory will do, if it is whole pages of the largest size. */
#define ENTRY 0x60000000UL
#define SIZE 0x10000

static const uint32_t switch_off[] = {
	0x52800100, /* mov w0, #8 */
	0x72b08000, /* movk w0, #0x8400, lsl #16: PSCI's SYSTEM_OFF */
	0xd4000002, /* hvc #0 */
};

int main(void)
{
	struct kexec_segment segment = { switch_off, sizeof(switch_off), (void *)ENTRY, SIZE };

	if (syscall(SYS_kexec_load, ENTRY, 1, &segment, KEXEC_ARCH_DEFAULT))
		err(1, "kexec_load");
	reboot(RB_KEXEC);
	err(1, "reboot");
}
