/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the model's control page is, for the guest's programs and for its kernel. */
#ifndef LAB_CONTROL_H
#define LAB_CONTROL_H

#define LAB_CONTROL_ADDRESS 0x0b000000
#define LAB_CONTROL_SIZE 0x10000
/* A store to this offset says that every device is suspended, and about to be resumed. */
#define LAB_CONTROL_SLEPT 8

#endif
