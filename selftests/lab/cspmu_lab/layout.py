# SPDX-License-Identifier: GPL-2.0-only
"""Where QEMU's "virt" machine has the things that firmware describes."""

MIB = 1 << 20
GIB = 1 << 30

RAM = 0x4000_0000
RAM_SIZE = 2 * GIB
# The ACPI tables take the end of memory.
FIRMWARE_SIZE = MIB
FIRMWARE = RAM + RAM_SIZE - FIRMWARE_SIZE

GIC_DISTRIBUTOR = 0x0800_0000
GIC_CPU = 0x0801_0000
GIC_MSI = 0x0802_0000
UART = 0x0900_0000

FIRST_SPI_ID = 32
UART_SPI = 1
INTX_SPI = 3
CPU_PMU_PPI = 7
TIMER_PPIS = (13, 14, 11, 10)

# The serial port and the three shared directories.
VIRTIO = [(0x0a00_0000 + 0x200 * slot, 16 + slot) for slot in range(4)]
