// SPDX-License-Identifier: GPL-2.0-only
/* A PMU's files in sysfs, which Documentation/ABI describes. */
#include <linux/math64.h>
#include <linux/sysfs.h>

#include "cspmu.h"

#define MAX_TOP_FILES 4
#define MAX_CAPS 13

/* A file whose content never changes. */
struct text_file {
	struct device_attribute attr;
	char text[];
};

/* A folder being filled. Any failure is remembered, so that only the end needs to check. */
struct folder {
	struct device *dev;
	struct attribute_group *group;
	unsigned int count;
	bool failed;
};

static struct cspmu *cspmu_of(struct device *dev)
{
	return to_cspmu((struct pmu *)dev_get_drvdata(dev));
}

static ssize_t cpumask_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", READ_ONCE(cspmu_of(dev)->cpu));
}

static ssize_t cpumask_store(struct device *dev, struct device_attribute *attr, const char *buf,
			     size_t size)
{
	unsigned int cpu;

	return kstrtouint(buf, 10, &cpu) ?: cspmu_choose_cpu(cspmu_of(dev), cpu) ?: size;
}
static DEVICE_ATTR_RW(cpumask);

static ssize_t associated_cpus_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%*pbl\n", cpumask_pr_args(&cspmu_of(dev)->firmware.cpus));
}
static DEVICE_ATTR_RO(associated_cpus);

static ssize_t text_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", container_of(attr, struct text_file, attr)->text);
}

static struct folder open_folder(struct cspmu *cspmu, const char *name, unsigned int files)
{
	struct attribute_group *group = devm_kzalloc(cspmu->dev, sizeof(*group), GFP_KERNEL);

	if (group) {
		group->name = name;
		group->attrs =
			devm_kcalloc(cspmu->dev, files + 1, sizeof(*group->attrs), GFP_KERNEL);
	}
	return (struct folder){ .dev = cspmu->dev,
				.group = group,
				.failed = !group || !group->attrs };
}

static void add_attribute(struct folder *folder, struct device_attribute *attr)
{
	if (!folder->failed)
		folder->group->attrs[folder->count++] = &attr->attr;
}

static __printf(3, 4) void add_text(struct folder *folder, const char *name, const char *format,
				    ...)
{
	char text[CSPMU_NAME_SIZE];
	struct text_file *file;
	va_list args;
	size_t size;

	va_start(args, format);
	size = vscnprintf(text, sizeof(text), format, args) + 1;
	va_end(args);

	file = devm_kzalloc(folder->dev, struct_size(file, text, size), GFP_KERNEL);
	if (!file) {
		folder->failed = true;
		return;
	}
	memcpy(file->text, text, size);
	sysfs_attr_init(&file->attr.attr);
	file->attr.attr.name = name;
	file->attr.attr.mode = 0444;
	file->attr.show = text_show;
	add_attribute(folder, &file->attr);
}

static struct folder top_folder(struct cspmu *cspmu)
{
	struct folder folder = open_folder(cspmu, NULL, MAX_TOP_FILES);

	add_attribute(&folder, &dev_attr_cpumask);
	add_attribute(&folder, &dev_attr_associated_cpus);
	add_text(&folder, "identifier", "%x", cspmu->pmiidr);
	if (*cspmu->alias)
		add_text(&folder, "alias", "%s", cspmu->alias);
	return folder;
}

static struct folder format_folder(struct cspmu *cspmu)
{
	static const char *const words[CSPMU_MODEL_WORDS] = { "config", "config1", "config2" };
	const struct cspmu_model_field *field = cspmu->model->fields;
	struct folder folder;

	while (field->name)
		field++;
	folder = open_folder(cspmu, "format", field - cspmu->model->fields);
	for (field = cspmu->model->fields; field->name; field++) {
		if (field->low == field->high)
			add_text(&folder, field->name, "%s:%u", words[field->word], field->low);
		else
			add_text(&folder, field->name, "%s:%u-%u", words[field->word], field->low,
				 field->high);
	}
	return folder;
}

static struct folder events_folder(struct cspmu *cspmu)
{
	const struct cspmu_model_event *event = cspmu->model->events;
	struct folder folder;

	while (event->name)
		event++;
	folder = open_folder(cspmu, "events", event - cspmu->model->events);
	for (event = cspmu->model->events; event->name; event++)
		if (cspmu->has_cycles || event->code != cspmu->model->cycles_code)
			add_text(&folder, event->name, "event=0x%llx", event->code);
	return folder;
}

static struct folder caps_folder(struct cspmu *cspmu)
{
	struct folder folder = open_folder(cspmu, "caps", MAX_CAPS);

	add_text(&folder, "counters", "%u", cspmu_set_size(&cspmu->event_counters));
	add_text(&folder, "cycle_counter", "%d", cspmu->has_cycles);
	add_text(&folder, "width", "%u", cspmu->width);
	add_text(&folder, "shared_counters", "1");
	add_text(&folder, "pmcfgr", "%#x", cspmu->pmcfgr);
	add_text(&folder, "write_while_running", "%d", !cspmu->must_stop);
	add_text(&folder, "counter_reset", "%d", cspmu->can_reset);
	add_text(&folder, "socket", "%u", cspmu->socket);
	add_text(&folder, "affinity", "%s",
		 cspmu->firmware.container_is_socket ? "socket" : "firmware");
	if (cspmu->model->naming == CSPMU_NAMING_ROOT_COMPLEX)
		add_text(&folder, "root_complex", "%d", cspmu->firmware.root_complex);
	if (cspmu->model->windows.count)
		add_text(&folder, "windows", "%u", cspmu_window_count(cspmu));
	add_text(&folder, "overflow", "%s",
		 cspmu->line	? "interrupt" :
		 cspmu->poll_ns ? "timer" :
				  "none");
	if (cspmu->poll_ns)
		add_text(&folder, "poll_interval_us", "%llu",
			 div_u64(cspmu->poll_ns, NSEC_PER_USEC));
	return folder;
}

/**
 * cspmu_sysfs_build() - make the attribute groups that perf will publish
 * @cspmu: the PMU; they last as long as its device is bound
 *
 * Return: 0 or -ENOMEM.
 */
int cspmu_sysfs_build(struct cspmu *cspmu)
{
	const struct folder folders[] = {
		top_folder(cspmu),
		format_folder(cspmu),
		events_folder(cspmu),
		caps_folder(cspmu),
	};
	const struct attribute_group **groups;
	unsigned int i;

	groups = devm_kcalloc(cspmu->dev, ARRAY_SIZE(folders) + 1, sizeof(*groups), GFP_KERNEL);
	for (i = 0; i < ARRAY_SIZE(folders); i++) {
		if (!groups || folders[i].failed)
			return -ENOMEM;
		groups[i] = folders[i].group;
	}
	cspmu->pmu.attr_groups = groups;
	return 0;
}
