// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* NVIDIA Jetson, whose PMUs we recognise only to leave them to NVIDIA's driver. */
#include "model.h"

#ifndef __KERNEL__
static const struct cspmu_sign signs[] = {
	{ CSPMU_SOC_ID, CSPMU_NVIDIA_SOC "0264" },
	{ "/sys/firmware/devicetree/base/compatible", "nvidia,tegra264" },
	{},
};

static const struct cspmu_platform platform = { .signs = signs, .kernel_module = "nvidia_cspmu" };

const struct cspmu_chip cspmu_jetson = { .title = "Jetson", .platform = &platform };
#endif

/**
 * cspmu_model_is_jetson() - recognise a PMU of NVIDIA's Jetson
 * @pmiidr: its identifier
 *
 * NVIDIA's own kernels have a driver with the names and events of these. Here they would only get
 * the fallback, although one is named as Tegra410's fabric is.
 *
 * Return: true if it is one.
 */
bool cspmu_model_is_jetson(__u32 pmiidr)
{
	switch (pmiidr) {
	case CSPMU_PMIIDR(CSPMU_NVIDIA, 0x2cf10): /* ucf */
	case CSPMU_PMIIDR(CSPMU_NVIDIA, 0x10800): /* uphy */
	case CSPMU_PMIIDR(CSPMU_NVIDIA, 0x10a00): /* ucf_gpu */
	case CSPMU_PMIIDR(CSPMU_NVIDIA, 0x10d00): /* display */
	case CSPMU_PMIIDR(CSPMU_NVIDIA, 0x10e00): /* vision */
		return true;
	default:
		return false;
	}
}
