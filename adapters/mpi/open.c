/* One rank reads the file, and broadcasts a packed model for each kind of rank in the job. */
#include "accsplit_mpi.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "db/choose.h"

enum { READER = 0 };

/* What the choice of a profile depends on. It travels as bytes, so it holds no pointers. */
struct wish {
    struct node node;
    char profile[NODE_TEXT], device[NODE_TEXT];
    int threads;
    char type;
};

struct answer {
    accsplit_error error;
    int bytes;
};

static accsplit_status mpi_status(int code, accsplit_error *error)
{
    char text[MPI_MAX_ERROR_STRING] = "";
    int length;
    if (code == MPI_SUCCESS)
        return ACCSPLIT_OK;
    MPI_Error_string(code, text, &length);
    return FAIL(error, ACCSPLIT_IO, "MPI failed while sharing the profile: %s", text);
}

static void wish_of(const accsplit_selection *selection, struct wish *wish)
{
    const char *name = profile_name_asked(selection->profile);
    memset(wish, 0, sizeof *wish);
    node_identify(node_root(), &wish->node);
    TEXT_SET(wish->profile, "%s", name ? name : "");
    TEXT_SET(wish->device, "%s", selection->device ? selection->device : "auto");
    wish->threads = selection->threads;
    wish->type = selection->type;
}

static bool same_kind(const struct wish *a, const struct wish *b)
{
    return strcmp(a->node.key, b->node.key) == 0 && a->node.threads == b->node.threads &&
           a->node.hardware_threads == b->node.hardware_threads &&
           strcmp(a->profile, b->profile) == 0 && strcmp(a->device, b->device) == 0 &&
           a->threads == b->threads && a->type == b->type;
}

/* On the reader. The caller closes the model, which is NULL after a failure. */
static accsplit_model *grant(const char *db, const struct wish *wish, struct answer *answer)
{
    accsplit_selection selection = {.db = db,
                                    .profile = *wish->profile ? wish->profile : NULL,
                                    .device = wish->device,
                                    .threads = wish->threads,
                                    .type = wish->type};
    struct chosen chosen;
    if (profile_choose(&selection, &wish->node, &chosen, &answer->error))
        return NULL;
    accsplit_model *model = chosen_model(&chosen, wish->type);
    db_close(&chosen.db, &answer->error);
    answer->bytes = (int)accsplit_pack(model, NULL, 0);
    return model;
}

/* The ranks agree that all have room, or one that had none would leave the others waiting. */
static accsplit_status broadcast_model(MPI_Comm comm, const accsplit_model *granted,
                                       struct answer *answer, accsplit_model **model,
                                       accsplit_error *error)
{
    size_t count = (size_t)answer->bytes;
    char *bytes = malloc(count);
    int room = bytes != NULL;
    int code = MPI_Allreduce(MPI_IN_PLACE, &room, 1, MPI_INT, MPI_MIN, comm);
    accsplit_pack(granted, bytes, count);
    if (code == MPI_SUCCESS && room)
        code = MPI_Bcast(bytes, answer->bytes, MPI_BYTE, READER, comm);
    if (!room)
        error_set(&answer->error, ACCSPLIT_NO_MEMORY, "a rank is out of memory");
    else if (code == MPI_SUCCESS && model)
        accsplit_unpack(bytes, count, model, &answer->error);
    free(bytes);
    return mpi_status(code, error);
}

/* Serves one kind of rank. `model` is NULL on the ranks of other kinds. */
static accsplit_status serve(MPI_Comm comm, bool reads, const char *db, const struct wish *wish,
                             struct answer *answer, accsplit_model **model, accsplit_error *error)
{
    accsplit_model *granted = reads ? grant(db, wish, answer) : NULL;
    accsplit_status status =
        mpi_status(MPI_Bcast(answer, sizeof *answer, MPI_BYTE, READER, comm), error);
    if (!status && !answer->error.status)
        status = broadcast_model(comm, granted, answer, model, error);
    accsplit_close(granted);
    return status;
}

/* A job has few kinds of rank however large it is, so each kind gets a round of collectives. */
static accsplit_status serve_all(MPI_Comm comm, const accsplit_selection *selection,
                                 accsplit_model **model, accsplit_error *error)
{
    int rank;
    struct wish own;
    accsplit_error outcome = {0};
    TRY(mpi_status(MPI_Comm_rank(comm, &rank), error));
    wish_of(selection, &own);
    for (int waiting = rank;;) {
        int first;
        TRY(mpi_status(MPI_Allreduce(&waiting, &first, 1, MPI_INT, MPI_MIN, comm), error));
        if (first == INT_MAX)
            return outcome.status ? FAIL(error, outcome.status, "%s", outcome.message)
                                  : ACCSPLIT_OK;
        struct wish wish = own;
        struct answer answer = {0};
        TRY(mpi_status(MPI_Bcast(&wish, sizeof wish, MPI_BYTE, first, comm), error));
        bool mine = same_kind(&own, &wish);
        TRY(serve(comm, rank == READER, selection->db, &wish, &answer, mine ? model : NULL, error));
        if (mine) {
            outcome = answer.error;
            waiting = INT_MAX;
        }
    }
}

accsplit_status accsplit_mpi_open(MPI_Comm comm, const accsplit_selection *selection,
                                  accsplit_model **model, accsplit_error *error)
{
    int started = 0;
    int finished = 0;
    if (model)
        *model = NULL;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    if (!started || finished)
        return FAIL(error, ACCSPLIT_MISUSE,
                    "call accsplit_mpi_open between MPI_Init and MPI_Finalize");
    if (comm == MPI_COMM_NULL)
        return FAIL(error, ACCSPLIT_INVALID, "accsplit_mpi_open was given MPI_COMM_NULL");
    /* A rank with no place for a model still takes part, for the others' sake. */
    accsplit_model *own = NULL;
    accsplit_status status =
        serve_all(comm, selection ? selection : &(accsplit_selection){0}, &own, error);
    if (status || !model) {
        accsplit_close(own);
        return status
                   ? status
                   : FAIL(error, ACCSPLIT_INVALID, "accsplit_mpi_open needs a place for the model");
    }
    *model = own;
    return ACCSPLIT_OK;
}
