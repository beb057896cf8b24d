// SPDX-License-Identifier: GPL-2.0-only
/* The programmer's view of a PMU, and the accesses that it forbids. */
#include "qemu/osdep.h"

#include "pmu.h"

#define PMCCFILTR 0x47c
#define PMCNTEN 0xc10
#define PMCR_E BIT(0)
#define PMCR_P BIT(1)
#define PMCR_C BIT(2)

/* In the order of their offsets, apart from the last. */
enum kind {
	REG_COUNTER,
	REG_TYPE,
	REG_FILTER2,
	REG_FILTER,
	REG_ENABLE_SET,
	REG_ENABLE_CLEAR,
	REG_INTERRUPT_SET,
	REG_INTERRUPT_CLEAR,
	REG_OVERFLOW_CLEAR,
	REG_OVERFLOW_SET,
	REG_ENABLE,
	REG_CONTROL,
	REG_WORD,
	REG_CONSTANT,
};

struct place {
	enum kind kind;
	unsigned int index; /* a counter, or a 32-bit word of a bit set */
	unsigned int shift; /* 32 in the upper half of a counter's register */
	bool wide; /* takes 64-bit accesses */
	uint32_t *word;
	uint32_t constant;
};

static bool identity(const struct pmu *pmu, hwaddr offset, uint32_t *value)
{
	uint32_t iidr = pmu->iidr;

	switch (offset) {
	case 0xe00: /* PMCFGR */
		*value = (pmu->claimed - 1) | (pmu->info.width - 1) << 8 | pmu->info.cycles << 14 |
			 pmu->info.na << 17;
		if (pmu->false_pmcfgr <= UINT32_MAX)
			*value = pmu->false_pmcfgr;
		return true;
	case 0xe08: /* PMIIDR */
		*value = pmu->pidr_only ? 0 : iidr;
		return true;
	case 0xfbc: /* PMDEVARCH. An EXT64 part that is not marked present must be ignored. */
		if (!g_strcmp0(pmu->ext64, "af4") || !g_strcmp0(pmu->ext64, "af5"))
			*value = 0x47700000 | strtoul(pmu->ext64, NULL, 16);
		else
			*value = pmu->pidr_only ? 0x47600af4 : 0x47700a56;
		return true;
	case 0xfe0: /* PMPIDR0 */
		*value = extract32(iidr, 20, 8);
		return true;
	case 0xfe4:
		*value = extract32(iidr, 28, 4) | extract32(iidr, 0, 4) << 4;
		return true;
	case 0xfe8: /* bit 3 says that the implementer is a JEDEC code */
		*value = extract32(iidr, 4, 3) | BIT(3) | extract32(iidr, 16, 4) << 4;
		return true;
	case 0xfec:
		*value = extract32(iidr, 12, 4) << 4;
		return true;
	case 0xfd0: /* PMPIDR4 */
		*value = extract32(iidr, 8, 4);
		return true;
	}
	return false;
}

/* Each locate function fills in the place, or returns why the access is forbidden. */

static const char *locate_per_counter(const struct pmu *pmu, hwaddr offset, struct place *place)
{
	static const hwaddr starts[] = { 0x000, 0x400, 0x800, 0xa00 };
	enum kind kind = REG_FILTER;

	while (offset < starts[kind])
		kind--;
	place->kind = kind;
	place->wide = pmu->info.ext64 || (kind == REG_COUNTER && pmu->info.width > 32);
	place->index = (offset - starts[kind]) / (place->wide ? 8 : 4);
	place->shift = place->wide ? offset % 8 * 8 : 0;

	if (offset == PMCCFILTR && !pmu->info.ext64 && !test_bit(CYCLE_COUNTER, pmu->present))
		return "PMCCFILTR without a cycle counter";
	if (place->index >= MAX_COUNTERS || !test_bit(place->index, pmu->present))
		return "no such counter";
	if (kind == REG_COUNTER || !pmu_is_cycle_counter(pmu, place->index))
		return NULL;
	if (kind != REG_TYPE)
		return "the cycle counter has no event filter";
	place->kind = REG_FILTER;
	return pmu->model == MODEL_AMPERE ? "Ampere has no PMCCFILTR" : NULL;
}

static const char *locate_bits(const struct pmu *pmu, hwaddr offset, struct place *place)
{
	place->wide = pmu->info.ext64;
	if (offset == PMCNTEN || (offset == PMCNTEN + 4 && pmu->info.ext64)) {
		place->kind = REG_ENABLE;
		place->index = (offset - PMCNTEN) / 4;
		return NULL;
	}
	if (offset >= 0xca0 && offset < 0xcc0)
		return "reserved";
	place->kind = MIN(REG_ENABLE_SET + (offset - 0xc00) / 0x20, REG_OVERFLOW_SET);
	place->index = offset % 0x20 / 4;
	return place->index < DIV_ROUND_UP(pmu->claimed, 32) ? NULL : "no such counters";
}

static const char *locate_word(hwaddr offset, hwaddr start, uint32_t *words, unsigned int count,
			       struct place *place)
{
	if (offset < start || offset >= start + 4 * count)
		return "reserved";
	place->kind = REG_WORD;
	place->word = &words[(offset - start) / 4];
	return NULL;
}

static const char *locate(struct pmu *pmu, enum page page, hwaddr offset, struct place *place)
{
	struct registers *regs = &pmu->regs;

	if (page == PAGE_WINDOWS)
		return locate_word(offset, 0xd38, regs->windows,
				   pmu->model == MODEL_PCIE_TARGET ? ARRAY_SIZE(regs->windows) : 0,
				   place);
	if (offset < 0xc00)
		return locate_per_counter(pmu, offset, place);
	if (offset < 0xce0)
		return locate_bits(pmu, offset, place);
	if (offset == (pmu->info.ext64 ? 0xe10 : 0xe04)) {
		place->kind = REG_CONTROL;
		place->wide = pmu->info.ext64;
		return NULL;
	}
	place->kind = REG_CONSTANT;
	if (identity(pmu, offset, &place->constant))
		return NULL;
	return locate_word(offset, 0xd80, regs->ampere,
			   pmu->model == MODEL_AMPERE ? AMPERE_WORDS : 0, place);
}

static const char *admit(const struct pmu_page *page, hwaddr offset, unsigned int size,
			 struct place *place)
{
	struct pmu *pmu = page->pmu;
	const char *fault;
	bool second;

	if (pmu->off)
		return "powered off";
	if (size < 4 || offset % size)
		return "narrow or unaligned";
	fault = locate(pmu, page->number, offset, place);
	if (fault)
		return fault;
	second = place->kind == REG_COUNTER || place->kind == REG_OVERFLOW_CLEAR ||
		 place->kind == REG_OVERFLOW_SET;
	if ((page->number == PAGE_1) != (second && pmu->info.dual_page))
		return "wrong page";
	if (size == 8 && !place->wide)
		return "a 32-bit register";
	if (size == 8 && !pmu->info.atomic)
		return "64-bit access without the atomic flag";
	return NULL;
}

static uint64_t *per_counter(struct registers *regs, const struct place *place)
{
	uint64_t *const arrays[] = { regs->value, regs->type, regs->filter2, regs->filter };

	return &arrays[place->kind][place->index];
}

static unsigned long *bit_set(struct registers *regs, enum kind kind)
{
	if (kind == REG_OVERFLOW_CLEAR || kind == REG_OVERFLOW_SET)
		return regs->overflowed;
	if (kind == REG_INTERRUPT_CLEAR || kind == REG_INTERRUPT_SET)
		return regs->interrupting;
	return regs->enabled;
}

static uint64_t get_bits(const unsigned long *set, unsigned int word)
{
	uint64_t value = 0;

	for (unsigned int bit = 0, n = word * 32; bit < 64 && n < MAX_COUNTERS; bit++, n++)
		value |= (uint64_t)test_bit(n, set) << bit;
	return value;
}

static bool has_direct_enable(const struct pmu *pmu)
{
	return !g_strcmp0(pmu->ext64, "pmcnten");
}

static uint64_t load(struct pmu *pmu, const struct place *place)
{
	switch (place->kind) {
	case REG_COUNTER ... REG_FILTER:
		return *per_counter(&pmu->regs, place) >> place->shift;
	case REG_ENABLE_SET ... REG_OVERFLOW_SET:
		return get_bits(bit_set(&pmu->regs, place->kind), place->index);
	case REG_ENABLE:
		return has_direct_enable(pmu) ? get_bits(pmu->regs.enabled, place->index) : 0;
	case REG_CONTROL:
		return pmu->regs.running;
	case REG_WORD:
		return *place->word;
	default:
		return place->constant;
	}
}

static bool filter_exists(const struct pmu *pmu, const struct place *place)
{
	bool general = pmu->model == MODEL_GENERIC || pmu->model == MODEL_NVIDIA;

	if (place->kind == REG_FILTER2)
		return general || pmu->model == MODEL_PCIE || pmu->model == MODEL_PCIE_TARGET;
	if (pmu_is_cycle_counter(pmu, place->index))
		return pmu->model != MODEL_AMPERE;
	return pmu->model != MODEL_AMPERE && pmu->model != MODEL_SCF &&
	       pmu->model != MODEL_PCIE_TARGET;
}

/* Is a write that needs this much freedom ignored now? If so, count it. */
static bool locked_out(struct pmu *pmu, enum lab_lock lock)
{
	bool locked = pmu->regs.running && pmu->info.lock >= lock;

	pmu->stats.ignored_writes += locked;
	return locked;
}

static void set_counter(struct pmu *pmu, unsigned int n, uint64_t value)
{
	pmu->stats.running_writes += pmu->regs.running && test_bit(n, pmu->regs.enabled);
	pmu->regs.value[n] = value & pmu_counter_mask(pmu);
}

static const char *store_per_counter(struct pmu *pmu, const struct place *place, uint64_t value,
				     unsigned int size)
{
	uint64_t *target = per_counter(&pmu->regs, place);

	if (place->kind >= REG_FILTER2 && value && !filter_exists(pmu, place))
		return "this model has no such filter";
	if (locked_out(pmu, LAB_LOCK_PROGRAMMING))
		return NULL;
	value = deposit64(*target, place->shift, size * 8, value);
	if (place->kind == REG_COUNTER)
		set_counter(pmu, place->index, value);
	else
		*target = value;
	return NULL;
}

static const char *store_bits(struct pmu *pmu, const struct place *place, uint64_t value,
			      unsigned int size)
{
	enum kind kind = place->kind;
	unsigned long *set = bit_set(&pmu->regs, kind);
	bool sets = kind == REG_ENABLE_SET || kind == REG_INTERRUPT_SET || kind == REG_OVERFLOW_SET;
	uint64_t present = get_bits(pmu->present, place->index);

	if (sets && value & ~present)
		return "sets the bit of a counter that does not exist";
	if (kind == REG_ENABLE && !has_direct_enable(pmu))
		return NULL;
	if (set != pmu->regs.overflowed && locked_out(pmu, LAB_LOCK_ENABLES))
		return NULL;
	for (unsigned int bit = 0; bit < size * 8; bit++) {
		bool one = extract64(value, bit, 1);

		if (!extract64(present, bit, 1))
			continue;
		if (one && (sets || kind == REG_ENABLE))
			set_bit(place->index * 32 + bit, set);
		else if (one || kind == REG_ENABLE)
			clear_bit(place->index * 32 + bit, set);
	}
	return NULL;
}

static void store_control(struct pmu *pmu, uint64_t value)
{
	bool resets = value & (PMCR_P | PMCR_C) && pmu->info.resets &&
		      !locked_out(pmu, LAB_LOCK_PROGRAMMING);

	for (unsigned int n = 0; resets && n < MAX_COUNTERS; n++)
		if (value & (pmu_is_cycle_counter(pmu, n) ? PMCR_C : PMCR_P))
			set_counter(pmu, n, 0);
	pmu->regs.running = value & PMCR_E;
}

static const char *store(struct pmu *pmu, const struct place *place, uint64_t value,
			 unsigned int size)
{
	switch (place->kind) {
	case REG_COUNTER ... REG_FILTER:
		return store_per_counter(pmu, place, value, size);
	case REG_ENABLE_SET ... REG_ENABLE:
		return store_bits(pmu, place, value, size);
	case REG_CONTROL:
		store_control(pmu, value);
		return NULL;
	case REG_WORD:
		/* Ampere's words are filters. The windows are another device's registers. */
		if (pmu->model != MODEL_AMPERE || !locked_out(pmu, LAB_LOCK_PROGRAMMING))
			*place->word = value;
		return NULL;
	default:
		return "read-only";
	}
}

static void run_hooks(struct pmu *pmu, int offset)
{
	for (struct hook *hook = pmu->hooks; hook < pmu->hooks + MAX_HOOKS; hook++)
		if (hook->accesses_left &&
		    (hook->offset == LAB_ANY_REGISTER || hook->offset == offset) &&
		    !--hook->accesses_left)
			pmu_send(pmu, &hook->traffic, hook->count);
}

static uint64_t perform(struct pmu_page *page, hwaddr offset, uint64_t value, unsigned int size,
			bool write)
{
	unsigned int known_as = offset + (page->number == PAGE_WINDOWS ? LAB_WINDOW_PAGE : 0);
	struct pmu *pmu = page->pmu;
	struct place place = {};
	const char *fault;

	pmu_advance(pmu);
	fault = admit(page, offset, size, &place);
	if (!fault && write)
		fault = store(pmu, &place, value, size);
	else if (!fault)
		value = extract64(load(pmu, &place), 0, size * 8);
	if (fault && !pmu->stats.forbidden++)
		snprintf(pmu->stats.first_forbidden, LAB_TEXT_SIZE,
			 "%.40s: %u-bit %s at %#x of page %d: %s", pmu->name, size * 8,
			 write ? "write" : "read", (unsigned int)offset, page->number, fault);

	pmu->stats.writes += write;
	pmu->history[pmu->stats.accesses++ % HISTORY] =
		(struct lab_access){ value, known_as, size, write };
	/* Twice, so that a line that this access lowers and a hook raises makes an edge. */
	pmu_settle(pmu);
	run_hooks(pmu, known_as);
	pmu_settle(pmu);
	return value;
}

static uint64_t page_read(void *page, hwaddr offset, unsigned int size)
{
	return perform(page, offset, 0, size, false);
}

static void page_write(void *page, hwaddr offset, uint64_t value, unsigned int size)
{
	perform(page, offset, value, size, true);
}

const MemoryRegionOps pmu_page_ops = {
	.read = page_read,
	.write = page_write,
	.endianness = DEVICE_LITTLE_ENDIAN,
	.valid = { .min_access_size = 1, .max_access_size = 8, .unaligned = true },
	.impl = { .min_access_size = 1, .max_access_size = 8, .unaligned = true },
};

int64_t pmu_peek(struct pmu *pmu, uint64_t offset)
{
	enum page page = offset >= LAB_WINDOW_PAGE ? PAGE_WINDOWS : PAGE_0;
	struct place place = {};

	if (offset % 4 || offset >= 2 * LAB_WINDOW_PAGE ||
	    locate(pmu, page, offset % LAB_WINDOW_PAGE, &place))
		return -EINVAL;
	return (uint32_t)load(pmu, &place);
}

void pmu_dirty(struct pmu *pmu)
{
	/* Bit 24 of the first filter is the device filter of Tegra410's PCIe PMU. */
	uint64_t junk = pmu->info.ext64 ? 0x5a5a5a5a01a5a500 : 0x01a5a500;
	struct registers *regs = &pmu->regs;

	for (unsigned int n = 0; n < MAX_COUNTERS; n++) {
		if (!test_bit(n, pmu->present))
			continue;
		regs->value[n] = pmu_counter_mask(pmu) - 3 * n;
		regs->type[n] = junk + 1;
		regs->filter[n] = junk;
		regs->filter2[n] = junk;
	}
	bitmap_copy(regs->enabled, pmu->present, MAX_COUNTERS);
	bitmap_copy(regs->interrupting, pmu->present, MAX_COUNTERS);
	bitmap_copy(regs->overflowed, pmu->present, MAX_COUNTERS);
	regs->ampere[AMPERE_THRESHOLD] = 0xa5;
	regs->ampere[AMPERE_RANK] = 0x8000;
	regs->ampere[AMPERE_BANK] = 0x80000000;
	for (unsigned int i = 0; i < ARRAY_SIZE(regs->windows); i++)
		regs->windows[i] = i % WINDOW_WORDS == WINDOW_CONTROL ? 1 : 0xa5a5a5a5;
	regs->running = true;
}
