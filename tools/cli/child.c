/* Running another program, which gets each signal that is meant for it once.
 *
 * A signal that was sent to this process alone must be passed on. One that was sent to the whole
 * group or job has reached the child already. Nothing in a signal tells the two apart, so a third
 * process, the witness, stands beside the child and is asked whether it got the same one. */
#include "tools/cli/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"

struct family {
    sigset_t watched, mask_before;
    struct sigaction reaping_before;
    pid_t parent, child, witness;
    int line; /* to the witness */
};

/* Job control stops this process together with the child. */
static void watch_signals(struct family *f)
{
    sigfillset(&f->watched);
    sigdelset(&f->watched, SIGTSTP);
    sigdelset(&f->watched, SIGTTIN);
    sigdelset(&f->watched, SIGTTOU);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &f->reaping_before);
    sigprocmask(SIG_BLOCK, &f->watched, &f->mask_before);
}

/* Even SIGKILL leaves no orphan. */
static void end_with_parent(const struct family *f)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != f->parent)
        _exit(EXIT_FAILURE);
}

/* A batch system signals a job's processes one after another, so the witness waits a little. Two
 * signals of a kind that come together may reach it as one, so it also looks back as far. */
static _Noreturn void be_witness(int line)
{
    const struct timespec patience = {.tv_nsec = 100000000};
    double seen[NSIG] = {0};
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    for (int asked; read(line, &asked, sizeof asked) == sizeof asked;) {
        bool is_recent = clock_seconds() - seen[asked] < 1e-9 * (double)patience.tv_nsec;
        sigemptyset(&signals);
        sigaddset(&signals, asked);
        if (sigtimedwait(&signals, NULL, is_recent ? &(struct timespec){0} : &patience) == asked) {
            seen[asked] = clock_seconds();
            is_recent = true;
        }
        if (write(line, &is_recent, sizeof is_recent) != sizeof is_recent)
            break;
    }
    _exit(EXIT_SUCCESS);
}

static int start_witness(struct family *f)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    f->witness = fork();
    int cause = f->witness < 0 ? errno : 0;
    if (f->witness == 0) {
        end_with_parent(f);
        /* By another name, or a signal that is sent by name would seem to be the whole job's. */
        prctl(PR_SET_NAME, "signal-witness");
        memset(program_invocation_name, ' ', strlen(program_invocation_name));
        close(ends[0]);
        be_witness(ends[1]);
    }
    close(ends[1]);
    f->line = ends[0];
    return cause;
}

static bool has_reached_child(const struct family *f, int signal)
{
    bool got = false;
    return send(f->line, &signal, sizeof signal, MSG_NOSIGNAL) == sizeof signal &&
           read(f->line, &got, sizeof got) == sizeof got && got && getpgid(f->child) == getpgrp();
}

/* Unlike posix_spawnp, execvp gives a script with no first line to the shell. */
static _Noreturn void be_child(const struct family *f, char *const *arguments, bool drops_output,
                               int report)
{
    end_with_parent(f);
    if (drops_output)
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
    sigaction(SIGCHLD, &f->reaping_before, NULL);
    sigprocmask(SIG_SETMASK, &f->mask_before, NULL);
    execvp(arguments[0], arguments);
    int cause = errno;
    _exit(write(report, &cause, sizeof cause) == sizeof cause ? EXIT_SUCCESS : EXIT_FAILURE);
}

static int start_child(struct family *f, char *const *arguments, bool drops_output)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return errno;
    f->child = fork();
    int cause = f->child < 0 ? errno : 0;
    if (f->child == 0)
        be_child(f, arguments, drops_output, report[1]);
    close(report[1]);
    if (read(report[0], &cause, sizeof cause) > 0)
        waitpid(f->child, NULL, 0);
    close(report[0]);
    return cause;
}

static int await(const struct family *f)
{
    int status = 0;
    while (waitpid(f->child, &status, WNOHANG) == 0) {
        int received = sigwaitinfo(&f->watched, NULL);
        if (received > 0 && received != SIGCHLD && !has_reached_child(f, received))
            kill(f->child, received);
    }
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/* What came too late for the child is not for this process either. */
static void restore_signals(const struct family *f)
{
    while (sigtimedwait(&f->watched, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &f->mask_before, NULL);
}

accsplit_status child_run(char *const *arguments, bool drops_output, int *exit_status,
                          accsplit_error *error)
{
    struct family family = {.parent = getpid(), .line = -1};
    watch_signals(&family);
    int cause = start_witness(&family);
    if (!cause)
        cause = start_child(&family, arguments, drops_output);
    *exit_status = !cause ? await(&family) : cause == ENOENT ? 127 : 126;
    if (family.line >= 0)
        close(family.line);
    if (family.witness > 0)
        waitpid(family.witness, NULL, 0);
    restore_signals(&family);
    return cause ? FAIL(error, ACCSPLIT_IO, "cannot run %s: %s", arguments[0], strerror(cause))
                 : ACCSPLIT_OK;
}
