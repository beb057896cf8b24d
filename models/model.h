/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What a PMU is: constant tables and pure functions, compiled into both the module and libcspmu.
 * Nothing here touches hardware or is part of the library's interface.
 */
#ifndef CSPMU_MODELS_MODEL_H
#define CSPMU_MODELS_MODEL_H

#include "metric.h"
#include "types.h"

#define CSPMU_PMIIDR_IMPLEMENTER 0xfffU
#define CSPMU_NVIDIA 0x36bU
#define CSPMU_AMPERE 0xa16U
#define CSPMU_PMIIDR(implementer, product) ((product##U) << 12 | (implementer))

/* Event codes are 32 bits; the next bit up selects the cycle counter. */
#define CSPMU_CYCLES_CODE (1ULL << 32)

#define CSPMU_MODEL_WORDS 3
#define CSPMU_MODEL_WINDOWS 8

/* config, config1 and config2 of a perf_event_attr. */
struct cspmu_config {
	__u64 word[CSPMU_MODEL_WORDS];
};

/**
 * enum cspmu_role - what a field means, so that rules and tools need not know its name
 * @CSPMU_ROLE_EVENT: the event code
 * @CSPMU_ROLE_PORTS: a mask of ports or sockets; zero selects all
 * @CSPMU_ROLE_SOURCE: one of a set of one-bit fields; none set selects all
 * @CSPMU_ROLE_DESTINATION: one of another such set
 * @CSPMU_ROLE_DEVICE: a PCI requester: bus << 8 | device << 3 | function
 * @CSPMU_ROLE_DEVICE_ENABLE: turns that filter on
 * @CSPMU_ROLE_WINDOW_BASE: an address
 * @CSPMU_ROLE_WINDOW_MASK: the bits of an address that must equal the base's
 * @CSPMU_ROLE_WINDOW_ENABLE: turns that filter on
 * @CSPMU_ROLE_VALUE: a number that goes to the hardware as it is
 */
enum cspmu_role {
	CSPMU_ROLE_EVENT,
	CSPMU_ROLE_PORTS,
	CSPMU_ROLE_SOURCE,
	CSPMU_ROLE_DESTINATION,
	CSPMU_ROLE_DEVICE,
	CSPMU_ROLE_DEVICE_ENABLE,
	CSPMU_ROLE_WINDOW_BASE,
	CSPMU_ROLE_WINDOW_MASK,
	CSPMU_ROLE_WINDOW_ENABLE,
	CSPMU_ROLE_VALUE,
};

/**
 * struct cspmu_model_field - a file in format/
 * @name: its name; NULL ends a table
 * @role: what it means
 * @word: 0 for config, 1 for config1, 2 for config2
 * @low: its lowest bit
 * @high: its highest bit
 * @help: one line; NULL in the module
 *
 * Where two fields have the same bits, the first is the name that arm_cspmu also knows.
 */
struct cspmu_model_field {
	const char *name;
	enum cspmu_role role;
	__u8 word;
	__u8 low;
	__u8 high;
	const char *help;
};

#define CSPMU_FIELD(name, role, word, low, high, help)                      \
	{                                                                   \
#name, CSPMU_ROLE_##role, word, low, high, CSPMU_HELP(help) \
	}
#define CSPMU_EVENT_FIELD CSPMU_FIELD(event, EVENT, 0, 0, 32, "event code")

/**
 * struct cspmu_model_event - a file in events/, which reads "event=0x..."
 * @name: its name; NULL ends a table
 * @code: the value of the event field
 * @help: one line; NULL in the module
 */
struct cspmu_model_event {
	const char *name;
	__u64 code;
	const char *help;
};

#define CSPMU_EVENT(name, code, help)         \
	{                                     \
#name, code, CSPMU_HELP(help) \
	}
#define CSPMU_CYCLES_EVENT(code) CSPMU_EVENT(cycles, code, "cycles of the PMU's clock")

/**
 * struct cspmu_withdrawn - events that the kernel's driver once listed, and no longer does
 * @patterns: globs for their names; NULL ends them
 * @reason: who withdrew them and why, as a clause about "it"
 */
struct cspmu_withdrawn {
	const char *const *patterns;
	const char *reason;
};

/**
 * enum cspmu_reason - why a configuration would miscount
 * @CSPMU_REASON_NONE: it would not
 * @CSPMU_REASON_STRAY_BITS: a bit is set outside every field
 * @CSPMU_REASON_NO_CYCLE_COUNTER: cycles, on a PMU without that counter
 * @CSPMU_REASON_CYCLES_AND_CODE: the bit that selects cycles, together with another event's code
 * @CSPMU_REASON_NEEDS_ENABLE: the field has no effect unless the other field is set
 * @CSPMU_REASON_EMPTY_WINDOW: the field is a mask of zero, which matches every address
 * @CSPMU_REASON_EXCLUSIVE: the field cannot be used with the other field
 */
enum cspmu_reason {
	CSPMU_REASON_NONE,
	CSPMU_REASON_STRAY_BITS,
	CSPMU_REASON_NO_CYCLE_COUNTER,
	CSPMU_REASON_CYCLES_AND_CODE,
	CSPMU_REASON_NEEDS_ENABLE,
	CSPMU_REASON_EMPTY_WINDOW,
	CSPMU_REASON_EXCLUSIVE,
};

/**
 * struct cspmu_verdict - the result of checking a configuration
 * @reason: what is wrong
 * @field: the field at fault; NULL for stray bits
 * @other: the second field that @reason speaks of, or NULL
 * @word: for stray bits, the word that has them
 * @bits: and which they are
 */
struct cspmu_verdict {
	enum cspmu_reason reason;
	const struct cspmu_model_field *field;
	const struct cspmu_model_field *other;
	unsigned int word;
	__u64 bits;
};

/**
 * struct cspmu_setting - what a valid configuration asks of the hardware
 * @cycles: it takes the cycle counter, and only @filter applies, as PMCCFILTR
 * @type: PMEVTYPER
 * @filter: PMEVFILTR
 * @filter2: PMEVFILT2R, less the bit that selects the window
 * @shared: the filter that all event counters share; events run together only if they agree on it
 * @window_base: the address window, with no bit outside the mask
 * @window_mask: its mask, or 0 for no window
 */
struct cspmu_setting {
	bool cycles;
	__u64 type;
	__u64 filter;
	__u64 filter2;
	__u64 shared;
	__u64 window_base;
	__u64 window_mask;
};

/* The filter registers that a model has. The driver touches no others. */
#define CSPMU_HAS_FILTER 1U
#define CSPMU_HAS_FILTER2 2U
#define CSPMU_HAS_CYCLE_FILTER 4U

/**
 * enum cspmu_naming - how a model's PMUs are named
 * @CSPMU_NAMING_FIRMWARE: after the firmware node's type and instance
 * @CSPMU_NAMING_INDEX: <name>_<n>, in the firmware's order; alias <alias>_<n>
 * @CSPMU_NAMING_SOCKET: <name>_<socket>; alias <alias>_<socket>
 * @CSPMU_NAMING_ROOT_COMPLEX: <name>_<socket>_rc_<rc>; alias <alias>_<100 x socket + rc>
 */
enum cspmu_naming {
	CSPMU_NAMING_FIRMWARE,
	CSPMU_NAMING_INDEX,
	CSPMU_NAMING_SOCKET,
	CSPMU_NAMING_ROOT_COMPLEX,
};

#define CSPMU_ALIAS_SOCKET_STEP 100

/**
 * struct cspmu_model_register - a register that holds part of the shared filter
 * @offset: where it is in page 0; 0 ends a table
 * @field: the bits of cspmu_setting.shared that it takes
 */
struct cspmu_model_register {
	__u16 offset;
	const struct cspmu_model_field *field;
};

/**
 * struct cspmu_model_windows - address windows, in the companion device's first memory range
 * @count: how many, at most CSPMU_MODEL_WINDOWS; 0 if the model has none
 * @offset: where the first is: control, base low and high, mask low and high
 * @stride: bytes from one to the next
 * @select_shift: the bit of PMEVFILT2R that selects the first
 */
struct cspmu_model_windows {
	__u8 count;
	__u16 offset;
	__u8 stride;
	__u8 select_shift;
};

/**
 * struct cspmu_model - one kind of PMU
 * @name: the sysfs name without its numbers; NULL ends a table
 * @alias: the alias without its number, or NULL
 * @help: one line; NULL in the module
 * @naming: how the numbers are chosen
 * @pmiidr: the identifier
 * @pmiidr_mask: the bits of it that must match
 * @ext64: it matches only PMUs with the 64-bit programmers' model
 * @always_powered: it belongs to a socket, and stays up when its CPUs go offline
 * @affinity_may_be_socket: some firmware gives its APMT node the socket's number as proc_affinity,
 *	where the UID of a processor container belongs
 * @board_count: how many an offline board has: in each socket if they are named by socket
 * @most_per_socket: how many a real socket can have; 0 if the offline board has them all
 * @fields: format/; the first is the event code
 * @events: events/
 * @withdrawn: events that only older kernels list, or NULL; NULL in the module
 * @metrics: what their counts mean; NULL in the module
 * @cycles_code: the event code that selects the cycle counter; EXT64 models have none
 * @registers: CSPMU_HAS_*
 * @shared_filter_bits: bits of one counter's PMEVFILTR that act on all event counters
 * @shared_registers: the registers of the shared filter, or NULL
 * @windows: its address windows
 * @program: fills in the filters of a setting; NULL if there are none
 */
struct cspmu_model {
	const char *name;
	const char *alias;
	const char *help;
	enum cspmu_naming naming;
	__u32 pmiidr;
	__u32 pmiidr_mask;
	bool ext64;
	bool always_powered;
	bool affinity_may_be_socket;
	__u8 board_count;
	__u8 most_per_socket;
	const struct cspmu_model_field *fields;
	const struct cspmu_model_event *events;
	const struct cspmu_withdrawn *withdrawn;
	const struct cspmu_metric_set *metrics;
	__u64 cycles_code;
	unsigned int registers;
	__u64 shared_filter_bits;
	const struct cspmu_model_register *shared_registers;
	struct cspmu_model_windows windows;
	void (*program)(const struct cspmu_model *model, const struct cspmu_config *config,
			struct cspmu_setting *setting);
};

/* What the known NVIDIA models have in common. */
#define CSPMU_NVIDIA_MODEL(short_name, product, text)                            \
	.name = "nvidia_" short_name "_pmu", .alias = "nvidia_" short_name,      \
	.help = CSPMU_HELP(text), .pmiidr = CSPMU_PMIIDR(CSPMU_NVIDIA, product), \
	.pmiidr_mask = ~0U, .always_powered = true

/**
 * struct cspmu_product - a machine built on a chip, as another offline board
 * @board: its name for --board; NULL ends a table
 * @sockets: how many sockets it has
 * @with_companions: the board has the chip's companions too
 */
struct cspmu_product {
	const char *board;
	unsigned int sockets;
	bool with_companions;
};

/**
 * struct cspmu_sign - something in sysfs that shows what a machine is
 * @path: a file or folder; NULL ends a table
 * @text: what the file contains, or NULL if it is enough that it exists
 */
struct cspmu_sign {
	const char *path;
	const char *text;
};

/**
 * struct cspmu_platform - what "cspmu doctor" needs to know of a chip when no PMU has appeared
 * @signs: any of these shows that the machine has the chip; or NULL
 * @vendor_signs: these show only that it has one of the vendor's; or NULL
 * @kernel_module: the kernel's own module for the vendor's PMUs
 * @bad_firmware: the releases of its firmware that tie its PMUs to no CPUs, or NULL
 */
struct cspmu_platform {
	const struct cspmu_sign *signs;
	const struct cspmu_sign *vendor_signs;
	const char *kernel_module;
	const char *bad_firmware;
};

#define CSPMU_SOC_ID "/sys/devices/soc0/soc_id"
#define CSPMU_NVIDIA_SOC "jep106:036b:"

extern const struct cspmu_sign cspmu_nvidia_signs[];

/**
 * struct cspmu_chip - the PMUs of one chip
 * @board: its name for --board, or NULL for the fallbacks
 * @title: its name in a sentence; the last word alone must name it too
 * @sockets: how many sockets its offline board has
 * @most_sockets: how many a real machine can have
 * @products: its other offline boards, or NULL; NULL in the module
 * @models: its PMUs
 * @companions: its other PMUs that have metrics, or NULL; NULL in the module
 * @platform: how to recognise its machines, or NULL; NULL in the module
 * @port_capability: how its root ports tell their numbers; NULL if they do not, and in the module
 */
struct cspmu_chip {
	const char *board;
	const char *title;
	unsigned int sockets;
	unsigned int most_sockets;
	const struct cspmu_product *products;
	const struct cspmu_model *models;
	const struct cspmu_companion *companions;
	const struct cspmu_platform *platform;
	const struct cspmu_port_capability *port_capability;
};

/* The chips, each of which has a file. Offline boards are listed in this order. */
#define CSPMU_EACH_CHIP(DO) DO(grace) DO(tegra410) DO(ampere) DO(generic)

/* The last is the chip that we leave to its vendor's driver. It has no models, and no offline board. */
#define CSPMU_CHIP_NAME(name) cspmu_##name,
extern const struct cspmu_chip CSPMU_EACH_CHIP(CSPMU_CHIP_NAME) cspmu_jetson;

/* Every chip, the fallbacks last, then NULL. */
extern const struct cspmu_chip *const cspmu_chips[];

static inline __u64 cspmu_model_field_mask(const struct cspmu_model_field *field)
{
	return (~0ULL >> (63 - field->high)) & (~0ULL << field->low);
}

/* A field that the model lacks, NULL, reads as zero. */
static inline __u64 cspmu_model_field_get(const struct cspmu_model_field *field,
					  const struct cspmu_config *config)
{
	if (!field)
		return 0;
	return (config->word[field->word] & cspmu_model_field_mask(field)) >> field->low;
}

const struct cspmu_model *cspmu_model_find(__u32 pmiidr, bool ext64);
bool cspmu_model_is_jetson(__u32 pmiidr);
const struct cspmu_model_field *cspmu_model_role(const struct cspmu_model *model,
						 enum cspmu_role role);
__u64 cspmu_model_selection(const struct cspmu_model *model, const struct cspmu_config *config,
			    enum cspmu_role role);
struct cspmu_verdict cspmu_model_check(const struct cspmu_model *model,
				       const struct cspmu_config *config, bool has_cycles);
void cspmu_model_inherit(const struct cspmu_model *model, struct cspmu_config *member,
			 const struct cspmu_config *leader);
struct cspmu_setting cspmu_model_setting(const struct cspmu_model *model,
					 const struct cspmu_config *config);
bool cspmu_model_same_counter(const struct cspmu_model *model, const struct cspmu_setting *a,
			      const struct cspmu_setting *b);

#endif
