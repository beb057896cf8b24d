# SPDX-License-Identifier: GPL-2.0-only
"""Emulated Arm servers with CoreSight PMUs; see Documentation/development/lab.rst."""
