/* A node's ranks connect through an abstract Unix socket. It needs no shared folder, leaves nothing
 * behind, and closes when a rank dies. */
#include "calibrate/node/rank_group.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/util.h"

enum { PATIENCE_SECONDS = 60, RETRY_MICROSECONDS = 20000 };

static bool exchange(int socket, void *data, size_t bytes, bool sends)
{
    for (char *at = data; bytes > 0;) {
        ssize_t done = sends ? send(socket, at, bytes, MSG_NOSIGNAL) : recv(socket, at, bytes, 0);
        if (done < 0 && errno == EINTR)
            continue;
        if (done <= 0)
            return false;
        at += done;
        bytes -= (size_t)done;
    }
    return true;
}

/* An abstract socket has no permissions of its own. */
static bool is_same_user(int socket)
{
    struct ucred peer;
    socklen_t bytes = sizeof peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &bytes) == 0 && peer.uid == geteuid();
}

static bool admit(struct rank_group *group, int listener, double deadline)
{
    for (int present = 1; present < group->launch.ranks;) {
        double left = deadline - clock_seconds();
        if (left <= 0 || poll(&(struct pollfd){listener, POLLIN, 0}, 1, (int)(1e3 * left)) <= 0)
            return false;
        int peer = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        int rank = 0;
        if (peer < 0)
            return false;
        if (is_same_user(peer) && exchange(peer, &rank, sizeof rank, false) && rank > 0 &&
            rank < group->launch.ranks && group->sockets[rank] < 0) {
            group->sockets[rank] = peer;
            present++;
        } else {
            close(peer);
        }
    }
    return true;
}

static bool lead(struct rank_group *group, const struct sockaddr_un *address, double deadline)
{
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener < 0)
        return false;
    bool complete = bind(listener, (const struct sockaddr *)address, sizeof *address) == 0 &&
                    listen(listener, group->launch.ranks) == 0 && admit(group, listener, deadline);
    close(listener);
    return complete;
}

static bool join(struct rank_group *group, const struct sockaddr_un *address, double deadline)
{
    int own = group->sockets[0] = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    while (own >= 0 && clock_seconds() < deadline) {
        if (connect(own, (const struct sockaddr *)address, sizeof *address) == 0)
            return is_same_user(own) &&
                   exchange(own, &group->launch.rank, sizeof group->launch.rank, true);
        usleep(RETRY_MICROSECONDS);
    }
    return false;
}

accsplit_status rank_group_open(struct rank_group *group, const struct node *node,
                                accsplit_error *error)
{
    const struct launch *launch = &group->launch;
    group->sockets = NULL;
    TRY(launch_find(&group->launch, error));
    group->sockets = calloc((size_t)launch->ranks, sizeof *group->sockets);
    if (!group->sockets)
        return FAIL_NO_MEMORY(error);
    for (int rank = 0; rank < launch->ranks; rank++)
        group->sockets[rank] = -1;
    if (launch->ranks == 1)
        return ACCSPLIT_OK;
    char name[sizeof launch->job + sizeof node->host];
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    TEXT_SET(name, "%s %s", launch->job, node->host);
    text_format(address.sun_path + 1, sizeof address.sun_path - 1, "accsplit-%u-%llx", geteuid(),
                (unsigned long long)checksum(name, strlen(name)));
    if ((launch->rank ? join : lead)(group, &address, clock_seconds() + PATIENCE_SECONDS))
        return ACCSPLIT_OK;
    return FAIL(error, ACCSPLIT_IO,
                "the %d ranks on %s did not find each other within %d s; start accsplit on every "
                "rank, in one network namespace, or start one rank a node",
                launch->ranks, node->host, PATIENCE_SECONDS);
}

accsplit_status rank_group_open_alone(struct rank_group *group, accsplit_error *error)
{
    group->sockets = NULL;
    TRY(launch_find(&group->launch, error));
    group->launch.rank = 0;
    group->launch.ranks = 1;
    return ACCSPLIT_OK;
}

void rank_group_close(struct rank_group *group)
{
    for (int rank = 0; group->sockets && rank < group->launch.ranks; rank++)
        if (group->sockets[rank] >= 0)
            close(group->sockets[rank]);
    free(group->sockets);
    group->sockets = NULL;
}

accsplit_status rank_group_gather(struct rank_group *group, void *all, size_t bytes,
                                  accsplit_error *error)
{
    size_t own = (size_t)group->launch.rank;
    size_t ranks = (size_t)group->launch.ranks;
    bool whole = true;
    if (own)
        whole = exchange(group->sockets[0], (char *)all + own * bytes, bytes, true) &&
                exchange(group->sockets[0], all, ranks * bytes, false);
    for (size_t rank = 1; !own && whole && rank < ranks; rank++)
        whole = exchange(group->sockets[rank], (char *)all + rank * bytes, bytes, false);
    for (size_t rank = 1; !own && whole && rank < ranks; rank++)
        whole = exchange(group->sockets[rank], all, ranks * bytes, true);
    return whole ? ACCSPLIT_OK
                 : FAIL(error, ACCSPLIT_IO,
                        "another rank on this node has ended; its own message says why");
}

accsplit_status rank_group_wait(struct rank_group *group, accsplit_error *error)
{
    char marks[MOST_LOCAL_RANKS] = {0};
    return rank_group_gather(group, marks, 1, error);
}

/* A rank that has ended is passed over: what the others measured is still worth storing. */
void rank_group_take_turn(struct rank_group *group)
{
    char token = 0;
    if (group->launch.rank)
        exchange(group->sockets[0], &token, 1, false);
}

void rank_group_pass_turn(struct rank_group *group)
{
    char token = 0;
    if (group->launch.rank)
        exchange(group->sockets[0], &token, 1, true);
    for (int rank = 1; !group->launch.rank && rank < group->launch.ranks; rank++)
        if (exchange(group->sockets[rank], &token, 1, true))
            exchange(group->sockets[rank], &token, 1, false);
    /* A launcher kills the whole job once a rank fails, so none leaves before all have stored. */
    rank_group_wait(group, NULL);
}
