// SPDX-License-Identifier: GPL-2.0-only
/* The parent process that stands in for the rank that measures. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/exit_status.h"
#include "stand-in.h"

/* Returns an exit status. */
static int stand_in_for(pid_t child, const sigset_t *signals)
{
	siginfo_t info;
	int status;

	while (waitpid(child, &status, WNOHANG) <= 0) {
		if (sigwaitinfo(signals, &info) < 0 || info.si_signo == SIGCHLD)
			continue;
		if (info.si_code == SI_QUEUE && info.si_pid == child)
			return 0;
		kill(child, info.si_signo);
	}
	return shell_status(status);
}

pid_t stand_in_start(struct peers *peers)
{
	pid_t parent = getpid(), child;
	sigset_t all, before;

	signal(SIGCHLD, SIG_DFL);
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	child = fork();
	if (child > 0) {
		peers_close(peers);
		_exit(stand_in_for(child, &all));
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
	return child ? -1 : parent;
}

void stand_in_dismiss(pid_t stand_in)
{
	if (getppid() == stand_in)
		sigqueue(stand_in, SIGUSR1, (union sigval){});
}
