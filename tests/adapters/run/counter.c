/* Prints the number of each signal that it gets, until SIGWINCH. The first line is its process id.
 */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    sigset_t all;
    (void)argv;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    if (argc > 1)
        setpgid(0, 0);
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("%d\n", getpid());
    for (int got; (got = sigwaitinfo(&all, NULL)) != SIGWINCH;)
        printf("%d\n", got);
    return 5;
}
