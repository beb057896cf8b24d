// SPDX-License-Identifier: GPL-2.0-only
/*
 * --archive, which "cspmu record" runs too. The binaries are found as for any report, so one
 * that has changed since it ran is refused here too. Each list or file is added in a step of its own.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "archive/archive.h"
#include "archive/copies.h"
#include "archive/elf_extract.h"
#include "archive/sampled.h"
#include "common/claim.h"
#include "common/message.h"
#include "perfdata/writer.h"
#include "symbols/stored.h"

enum level {
	LEVEL_NAMES,
	LEVEL_SYMBOLS,
	LEVEL_DEBUG,
	LEVELS,
};

static const char *const level_names[LEVELS] = { "names", "symbols", "debug" };

struct archive {
	struct report *report;
	enum level level;
	struct writer *writer;
	struct table sampled;
	/* By a digest of their build ids, the files of shared debug information that were added. */
	struct table shared;
};

static int add(struct archive *archive, const struct stored *key, const void *content, size_t size)
{
	stored_put(writer_records(archive->writer), key, content, size);
	return writer_commit(archive->writer);
}

static bool is_stored(const struct dso *dso, const struct stored *key)
{
	const struct stored *stored = dso_find_stored(dso, key);

	return stored && stored->detail >= key->detail;
}

static int add_names(struct archive *archive, struct dso *dso)
{
	/* A stored ELF file has its own table, and the other binaries have no such file. */
	bool all = archive->level > LEVEL_NAMES && dso->kind != DSO_FILE;
	struct stored key = dso_stored_key(dso, EXTENSION_NAMES);
	struct bytes content = {};
	int result = 0;
	size_t count;
	const struct symbol *symbols = dso_symbols(dso, &count);

	for (const struct symbol *symbol = symbols; count--; symbol++) {
		if (!all && !is_sampled(&archive->sampled, symbol))
			continue;
		stored_name_put(&content,
				&(struct stored_name){ symbol->start, symbol->end, symbol->raw_name,
						       symbol->is_data });
		key.detail++;
	}
	if (key.detail && !is_stored(dso, &key))
		result = add(archive, &key, content.data, content.size);
	free(content.data);
	return result;
}

static int add_file(struct archive *archive, const struct dso *dso, struct stored key, Elf *elf,
		    bool whole)
{
	struct bytes content = {};
	int result = 0;

	key.detail = whole;
	if (!elf || is_stored(dso, &key))
		return 0;
	if (whole) {
		const char *file = elf_rawfile(elf, &content.size);

		return file ? add(archive, &key, file, content.size) : 0;
	}
	if (elf_extract(elf, &content))
		result = add(archive, &key, content.data, content.size);
	free(content.data);
	return result;
}

static int add_shared_dwarf(struct archive *archive, const struct dso *dso, Dwarf *dwarf)
{
	struct stored key;
	u64 digest[2];

	if (!shared_dwarf_key(dwarf, &key))
		return 0;
	memcpy(digest, key.build_id.bytes, sizeof(digest));
	if (table_get(&archive->shared, digest[0], digest[1]))
		return 0;
	table_put(&archive->shared, digest[0], digest[1], archive);
	return add_file(archive, dso, key, dwarf_getelf(dwarf_getalt(dwarf)), true);
}

static int add_files(struct archive *archive, struct dso *dso)
{
	struct dso_files files;
	bool whole;

	/* Of the kernel's files, only the debug information adds anything to its names. */
	if (archive->level < (dso->kind == DSO_FILE ? LEVEL_SYMBOLS : LEVEL_DEBUG))
		return 0;
	files = dso_files(dso, archive->level == LEVEL_DEBUG);
	/* Data types are found by decoding instructions, so debug information needs the code too. */
	whole = files.dwarf;
	if (add_file(archive, dso, dso_stored_key(dso, EXTENSION_IMAGE), files.image, whole) ||
	    add_file(archive, dso, dso_stored_key(dso, EXTENSION_DEBUG_FILE), files.debug, whole))
		return -1;
	return add_shared_dwarf(archive, dso, files.dwarf);
}

static int add_binaries(struct archive *archive, int fd)
{
	size_t count;
	struct dso *const *dsos = machine_dsos(archive->report->machine, &count);
	int result = 0;

	if (sampled_find(archive->report, &archive->sampled))
		return -1;
	/* The names come first, since they matter most if the disk fills. */
	for (size_t i = 0; !result && i < count; i++)
		if (dsos[i]->kind != DSO_MEMORY && is_sampled(&archive->sampled, dsos[i]))
			result = add_names(archive, dsos[i]);
	for (size_t i = 0; !result && i < count; i++)
		if (is_sampled(&archive->sampled, dsos[i]))
			result = add_files(archive, dsos[i]);
	if (!result && !fdatasync(fd))
		return 0;
	fail("cannot add the symbols to %s: %s; all that it held can still be read",
	     archive->report->data->path, strerror(errno));
	return -1;
}

/* Return: the recording, open for writing and claimed; or -1 after a message. */
static int claim_recording(const struct report *report)
{
	const char *input = report->options->inputs[0], *path = report->data->path;
	int fd = strcmp(input, "-") ? open(input, O_RDWR | O_CLOEXEC) : dup(STDIN_FILENO);

	if (fd < 0)
		fail("cannot write to %s: %s", path, strerror(errno));
	else if ((fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDWR)
		fail("--archive writes to the recording, so give its name with -i");
	else if (!claim_file(fd))
		fail("%s is still being written; use --archive once that has ended", path);
	else
		return fd;
	if (fd >= 0)
		close(fd);
	return -1;
}

static int choose_level(struct archive *archive)
{
	const char *word = archive->report->options->mode_argument ?: level_names[LEVEL_SYMBOLS];

	for (archive->level = 0; archive->level < LEVELS; archive->level++)
		if (!strcmp(word, level_names[archive->level]))
			return 0;
	archive->report->misused = true;
	fail_usage("--archive takes names, symbols or debug, not \"%s\"", word);
	return -1;
}

static int add_to_recording(struct archive *archive)
{
	const struct perfdata *data = archive->report->data;
	int fd = claim_recording(archive->report), result = -1;

	if (fd < 0)
		return -1;
	signal(SIGXFSZ, SIG_IGN);
	archive->writer = data->cut ? NULL : writer_resume(fd);
	if (archive->writer)
		result = add_binaries(archive, fd);
	else if (data->cut)
		fail("cannot add to %s, because its end is missing", data->path);
	else
		fail("cannot add to %s: --archive takes only what \"cspmu record\" wrote; for perf's files, see \"perf archive\"",
		     data->path);
	writer_free(archive->writer);
	table_clear(&archive->sampled, NULL);
	table_clear(&archive->shared, NULL);
	close(fd);
	return result;
}

static bool is_run_by_recorder(const struct options *options)
{
	struct stat input;

	return !strcmp(options->inputs[0], "-") && !fstat(STDIN_FILENO, &input) &&
	       S_ISSOCK(input.st_mode);
}

int archive_report(struct report *request)
{
	struct options options = *request->options;
	struct archive archive = { .report = request };
	struct report report = {};
	int result = choose_level(&archive);

	if (!result && is_run_by_recorder(&options))
		result = copies_receive(&options.paths, archive.level == LEVEL_DEBUG) ? 0 : -1;
	archive.report = &report;
	result = result							   ?:
			 report_open(&report, &options, options.inputs[0]) ?:
			 add_to_recording(&archive);
	report_close(&report);
	copies_free(&options.paths);
	return result;
}
