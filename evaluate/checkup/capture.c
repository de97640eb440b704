/* Runs another program. Its streams are files in memory, so neither side can block on a pipe. */
#include "evaluate/checkup/capture.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"

enum { STREAMS = 3, POLL_MICROSECONDS = 2000 };

static char *read_all(int file)
{
    off_t bytes = lseek(file, 0, SEEK_END);
    char *text = bytes < 0 ? NULL : calloc((size_t)bytes + 1, 1);
    if (text && pread(file, text, (size_t)bytes, 0) != bytes)
        *text = '\0';
    return text;
}

static int start(const char *const *argv, const int streams[STREAMS], pid_t *child)
{
    posix_spawn_file_actions_t actions;
    int code = posix_spawn_file_actions_init(&actions);
    if (code)
        return code;
    for (int i = 0; i < STREAMS && !code; i++)
        code = posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    if (!code)
        code = posix_spawnp(child, *argv, &actions, NULL, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

static accsplit_status run_program(const char *const *argv, const int streams[STREAMS],
                                   double most_seconds, accsplit_error *error)
{
    pid_t child = 0;
    int ending = 0;
    int code = start(argv, streams, &child);
    if (code)
        return FAIL(error, ACCSPLIT_IO, "cannot run %s: %s", *argv, strerror(code));
    double deadline = clock_seconds() + most_seconds;
    while (waitpid(child, &ending, WNOHANG) == 0) {
        if (clock_seconds() > deadline) {
            kill(child, SIGKILL); /* and no wait: one that is stuck in a driver never ends */
            return FAIL(error, ACCSPLIT_IO, "%s gave no answer in %g s", *argv, most_seconds);
        }
        usleep(POLL_MICROSECONDS);
    }
    if (WIFEXITED(ending) && WEXITSTATUS(ending) == 0)
        return ACCSPLIT_OK;
    char *complaint = read_all(streams[STDERR_FILENO]);
    error_set(error, ACCSPLIT_IO, "%s failed: %.400s", *argv,
              complaint && *complaint ? complaint : "it gave no reason");
    free(complaint);
    return ACCSPLIT_IO;
}

accsplit_status capture_output(const char *const *argv, const char *input, double most_seconds,
                               char **output, accsplit_error *error)
{
    int streams[STREAMS];
    bool ready = true;
    for (int i = 0; i < STREAMS; i++) {
        streams[i] = memfd_create("accsplit", MFD_CLOEXEC);
        ready &= streams[i] >= 0;
    }
    ready = ready && pwrite(streams[0], input, strlen(input), 0) == (ssize_t)strlen(input);
    accsplit_status status =
        ready ? run_program(argv, streams, most_seconds, error)
              : FAIL(error, ACCSPLIT_IO, "cannot prepare to run %s: %s", *argv, strerror(errno));
    *output = status ? NULL : read_all(streams[STDOUT_FILENO]);
    for (int i = 0; i < STREAMS; i++)
        if (streams[i] >= 0)
            close(streams[i]);
    return status || *output ? status : FAIL_NO_MEMORY(error);
}
