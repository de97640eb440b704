/* A loadable SQLite extension: the estimates of acc_aux.h as SQL functions. */
#include <limits.h>
#include <sqlite3ext.h>
#include <string.h>

#include "accsplit.h"
#include "base/util.h"

SQLITE_EXTENSION_INIT1

enum quantity { CPU, ACC, ACC_GEMM, ACC_SCATTER, SEND, RECEIVE, ASYNC, QUANTITIES };
enum { MOST_SIZES = 3, KEPT_MODELS = 32 };

static const struct {
    const char *name;
    int sizes;
} functions[QUANTITIES] = {
    [CPU] = {"estimate_cpu_time", 3},           [ACC] = {"estimate_acc_time", 3},
    [ACC_GEMM] = {"estimate_acc_gemm_time", 3}, [ACC_SCATTER] = {"estimate_acc_scatter_time", 3},
    [SEND] = {"acc_data_send_time", 1},         [RECEIVE] = {"acc_data_receive_time", 1},
    [ASYNC] = {"get_acc_async_cost", 0}};

struct kept {
    accsplit_model *model;
    bool is_default;
    char type;
};

/* One for each connection. It lives until SQLite has dropped the last of its functions. */
struct connection {
    struct binding {
        struct connection *connection;
        enum quantity quantity;
    } bindings[QUANTITIES];
    struct kept kept[KEPT_MODELS];
    int next_kept, users;
};

static void release(void *data)
{
    struct connection *connection = ((struct binding *)data)->connection;
    if (--connection->users > 0)
        return;
    for (int i = 0; i < KEPT_MODELS; i++)
        accsplit_close(connection->kept[i].model);
    sqlite3_free(connection);
}

/* The connection's own file, if that is a database of profiles; else NULL, for the usual rules. */
static const char *own_file(sqlite3 *db)
{
    const char *path = sqlite3_db_filename(db, "main");
    bool has_profiles = sqlite3_table_column_metadata(db, "main", "profile", "hardware_key", NULL,
                                                      NULL, NULL, NULL, NULL) == SQLITE_OK;
    return has_profiles && path && *path ? path : NULL;
}

static bool is_kept_as(const struct kept *kept, const char *name, char type)
{
    if (!kept->model || kept->type != type)
        return false;
    return name ? strcmp(name, accsplit_describe(kept->model, ACCSPLIT_FIELD_PROFILE)) == 0
                : kept->is_default;
}

static void fail(sqlite3_context *context, const char *message)
{
    const struct binding *binding = sqlite3_user_data(context);
    char text[2 * sizeof(accsplit_error)];
    sqlite3_snprintf(sizeof text, text, "%s: %s", functions[binding->quantity].name, message);
    /* The message may quote a profile's name, and the shell prints it as it is. */
    for (char *at = text; *at; at++)
        if ((unsigned char)*at < ' ')
            *at = '?';
    sqlite3_result_error(context, text, -1);
}

/* `values` are the arguments after the sizes: a profile's name, and a type. */
static const accsplit_model *model_for(sqlite3_context *context, int count, sqlite3_value **values)
{
    struct connection *connection = ((struct binding *)sqlite3_user_data(context))->connection;
    const char *name = count > 0 ? (const char *)sqlite3_value_text(values[0]) : NULL;
    const char *letter = count > 1 ? (const char *)sqlite3_value_text(values[1]) : NULL;
    char type = !letter ? 'd' : strlen(letter) == 1 ? *letter : '?';
    for (int i = 0; i < KEPT_MODELS; i++)
        if (is_kept_as(&connection->kept[i], name, type))
            return connection->kept[i].model;

    accsplit_selection selection = {
        .db = own_file(sqlite3_context_db_handle(context)), .profile = name, .type = type};
    accsplit_model *model;
    accsplit_error error;
    if (accsplit_open(&selection, &model, &error)) {
        fail(context, error.message);
        return NULL;
    }
    struct kept *oldest = &connection->kept[connection->next_kept];
    connection->next_kept = (connection->next_kept + 1) % KEPT_MODELS;
    accsplit_close(oldest->model);
    *oldest = (struct kept){model, !name, type};
    return model;
}

/* Text such as '256' counts, since that is what the shell's .import makes of a CSV file. */
static bool read_size(sqlite3_value *value, double most, int64_t *size)
{
    int kind = sqlite3_value_numeric_type(value);
    double real = sqlite3_value_double(value);
    *size = sqlite3_value_int64(value);
    return (kind == SQLITE_INTEGER || kind == SQLITE_FLOAT) && real >= 0 && real <= most &&
           real == (double)*size;
}

static double seconds_of(const accsplit_model *model, enum quantity quantity, const int64_t *sizes)
{
    int m = (int)sizes[0];
    int n = (int)sizes[1];
    int k = (int)sizes[2];
    switch (quantity) {
    case CPU:
        return accsplit_cpu_seconds(model, m, n, k);
    case ACC:
        return accsplit_acc_seconds(model, m, n, k);
    case ACC_GEMM:
        return accsplit_acc_gemm_seconds(model, m, n, k);
    case ACC_SCATTER:
        return k ? accsplit_acc_scatter_seconds(model, m, n) : 0;
    case SEND:
        return accsplit_send_seconds(model, (size_t)sizes[0]);
    case RECEIVE:
        return accsplit_receive_seconds(model, (size_t)sizes[0]);
    default:
        return accsplit_async_seconds(model);
    }
}

static void estimate(sqlite3_context *context, int count, sqlite3_value **values)
{
    enum quantity quantity = ((const struct binding *)sqlite3_user_data(context))->quantity;
    int wanted = functions[quantity].sizes;
    int64_t sizes[MOST_SIZES] = {0};
    for (int i = 0; i < wanted; i++) {
        if (sqlite3_value_type(values[i]) == SQLITE_NULL)
            return;
        if (!read_size(values[i], wanted == 1 ? 0x1p62 : INT_MAX, &sizes[i])) {
            fail(context, "a size is a whole number from 0 up, and m, n and k are under 2^31");
            return;
        }
    }
    const accsplit_model *model = model_for(context, count - wanted, values + wanted);
    if (model)
        sqlite3_result_double(context, seconds_of(model, quantity, sizes));
}

/* SQLite makes this name from the file's: its letters between "lib" and the first dot. */
ACCSPLIT_API int sqlite3_accsplitsqlite_init(sqlite3 *db, char **message,
                                             const sqlite3_api_routines *api);

int sqlite3_accsplitsqlite_init(sqlite3 *db, char **message, const sqlite3_api_routines *api)
{
    SQLITE_EXTENSION_INIT2(api)
    (void)message;
    struct connection *connection = sqlite3_malloc(sizeof *connection);
    if (!connection)
        return SQLITE_NOMEM;
    *connection = (struct connection){.users = 1};
    int code = SQLITE_OK;
    for (enum quantity q = 0; q < QUANTITIES; q++) {
        connection->bindings[q] = (struct binding){connection, q};
        for (int more = 0; more <= 2 && code == SQLITE_OK; more++) {
            connection->users++; /* a failure releases it too */
            code = sqlite3_create_function_v2(db, functions[q].name, functions[q].sizes + more,
                                              SQLITE_UTF8, &connection->bindings[q], estimate, NULL,
                                              NULL, release);
        }
    }
    release(connection->bindings);
    return code;
}
