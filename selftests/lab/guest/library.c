// SPDX-License-Identifier: GPL-2.0-only
/* The guest's side of the control page. */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lab-protocol.h"

#define FINISH_POLL_US 5000
#define FINISH_IDLE_POLLS (30 * 1000000 / FINISH_POLL_US)

static volatile uint64_t *_Atomic control;

bool lab_present(void)
{
	FILE *file = fopen("/proc/cmdline", "re");
	char line[4096];
	bool found;

	if (!file)
		return false;
	found = fgets(line, sizeof(line), file) && strstr(line, "cspmu_lab.board=");
	fclose(file);
	return found;
}

static int map_control(void)
{
	void *page;
	int fd, error;

	if (!lab_present())
		return -ENODEV;
	fd = open("/dev/mem", O_RDWR | O_SYNC | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	page = mmap(NULL, LAB_CONTROL_SIZE, PROT_WRITE, MAP_SHARED, fd, LAB_CONTROL_ADDRESS);
	error = errno;
	close(fd);
	if (page == MAP_FAILED)
		return -error;
	control = page;
	return 0;
}

static int64_t call(enum lab_operation operation, const char *pmu, struct lab_request *request)
{
	int error = control ? 0 : map_control();

	if (error)
		return error;
	if (pmu && (!*pmu || strlen(pmu) >= sizeof(request->pmu)))
		return -ENOENT;
	strcpy(request->pmu, pmu ?: "");
	request->operation = operation;
	/* The model does not answer if the kernel has just unmapped the request's page. */
	do {
		request->answered = 0;
		atomic_thread_fence(memory_order_seq_cst);
		*control = (uintptr_t)request;
		atomic_thread_fence(memory_order_seq_cst);
	} while (!request->answered);
	return request->result;
}

static int64_t call_with(enum lab_operation operation, const char *pmu, uint64_t argument)
{
	struct lab_request request = { .args = { argument } };

	return call(operation, pmu, &request);
}

/* For the operations that answer with a structure. */
static int fetch(enum lab_operation operation, const char *pmu, uint64_t argument, void *answer,
		 size_t size)
{
	struct lab_request request = { .args = { argument } };
	int error = call(operation, pmu, &request);

	memcpy(answer, &request.info, size);
	return error;
}

int lab_pmu_at(unsigned int index, struct lab_pmu *info)
{
	return fetch(LAB_OP_AT, NULL, index, info, sizeof(*info));
}

int lab_pmu_find(const char *pmu, struct lab_pmu *info)
{
	return fetch(LAB_OP_FIND, pmu, 0, info, sizeof(*info));
}

int lab_send(const char *pmu, const struct lab_traffic *traffic, uint64_t count)
{
	struct lab_request request = { .args = { count }, .traffic = *traffic };

	return call(LAB_OP_SEND, pmu, &request);
}

int lab_send_after(const char *pmu, const struct lab_traffic *traffic, uint64_t count,
		   unsigned int nth, int offset)
{
	struct lab_request request = { .args = { count, nth, offset }, .traffic = *traffic };

	return call(LAB_OP_SEND_AFTER, pmu, &request);
}

int lab_cancel(const char *pmu)
{
	return call_with(LAB_OP_CANCEL, pmu, 0);
}

int lab_start(const char *pmu, const struct lab_traffic *traffic, uint64_t rate, uint64_t limit)
{
	struct lab_request request = { .args = { rate, limit }, .traffic = *traffic };

	return call(LAB_OP_START, pmu, &request);
}

int64_t lab_sent(int stream)
{
	return call_with(LAB_OP_SENT, NULL, stream);
}

int64_t lab_stop(int stream)
{
	return call_with(LAB_OP_STOP, NULL, stream);
}

int64_t lab_finish(int stream)
{
	int64_t remaining, before = -1;
	unsigned int idle = 0;

	while ((remaining = call_with(LAB_OP_REMAINING, NULL, stream)) > 0) {
		idle = remaining == before ? idle + 1 : 0;
		if (idle == FINISH_IDLE_POLLS) {
			lab_stop(stream);
			return -ETIMEDOUT;
		}
		before = remaining;
		usleep(FINISH_POLL_US);
	}
	return remaining ?: lab_stop(stream);
}

int lab_get_stats(const char *pmu, struct lab_stats *stats)
{
	return fetch(LAB_OP_STATS, pmu, 0, stats, sizeof(*stats));
}

int lab_reset(const char *pmu)
{
	return call_with(LAB_OP_RESET, pmu, 0);
}

int64_t lab_peek(const char *pmu, unsigned int offset)
{
	return call_with(LAB_OP_PEEK, pmu, offset);
}

int lab_recent(const char *pmu, unsigned int age, struct lab_access *access)
{
	return fetch(LAB_OP_RECENT, pmu, age, access, sizeof(*access));
}

int lab_dirty(const char *pmu)
{
	return call_with(LAB_OP_DIRTY, pmu, 0);
}

int lab_power(const char *pmu, bool on)
{
	return call_with(LAB_OP_POWER, pmu, on);
}

static int write_setting(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC), error;

	if (fd < 0)
		return -errno;
	error = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return error;
}

int lab_suspend(const char *level, enum lab_loss loss)
{
	int error;

	/* Without a test level, nothing would wake the guest. */
	if (strcmp(level, "devices") != 0 && strcmp(level, "platform") != 0)
		return -EINVAL;
	error = call_with(LAB_OP_LOSE_IN_SLEEP, NULL, loss);
	if (error)
		return error;
	error = write_setting("/sys/power/pm_test", level);
	if (!error)
		error = write_setting("/sys/power/state", "freeze");
	call_with(LAB_OP_LOSE_IN_SLEEP, NULL, LAB_LOSS_NONE);
	return error;
}
