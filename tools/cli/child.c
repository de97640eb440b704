/* Running another program. */
#include "tools/cli/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/util.h"

/* A terminal sends SIGINT and SIGQUIT to the child as well, so those are passed on only when they
 * come from a process. */
static int await(pid_t child, const sigset_t *signals)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t from;
        int received = sigwaitinfo(signals, &from);
        if (received > 0 && received != SIGCHLD &&
            (from.si_code != SI_KERNEL || received == SIGHUP))
            kill(child, received);
    }
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

accsplit_status child_run(char *const *arguments, bool drops_output, int *exit_status,
                          accsplit_error *error)
{
    static const int watched[] = {SIGCHLD, SIGTERM, SIGHUP, SIGINT, SIGQUIT};
    sigset_t signals;
    sigset_t before;
    sigemptyset(&signals);
    for (int i = 0; i < COUNT(watched); i++)
        sigaddset(&signals, watched[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, &before);

    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    if (drops_output)
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &before);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child;
    int cause = posix_spawnp(&child, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);

    *exit_status = !cause ? await(child, &signals) : cause == ENOENT ? 127 : 126;
    sigprocmask(SIG_SETMASK, &before, NULL);
    return cause ? FAIL(error, ACCSPLIT_IO, "cannot run %s: %s", arguments[0], strerror(cause))
                 : ACCSPLIT_OK;
}
