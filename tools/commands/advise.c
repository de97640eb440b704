/* accsplit advise: whether the accelerator pays for a matrix on this node. */
#include "tools/cli/describe.h"
#include "tools/cli/matrix_plan.h"
#include "tools/cli/plan_tables.h"
#include "tools/commands/commands.h"

static const struct flag flag_trace = {"trace", "FILE", "Save the trace", 0};

struct task {
    struct input input;
    struct loaded loaded;
    struct advice advice[3]; /* from the trace, and then from the plans for Cholesky and for LU */
    int count;
};

static const char *fits(const struct advice *advice, const struct way *way)
{
    if (way->device_bytes > 0 && isnan(advice->capacity_bytes))
        return "unknown";
    return way->device_bytes > advice->capacity_bytes ? "no" : "yes";
}

/* A table for people has only the columns that decide. */
#define TABLE_COLUMNS                                                                              \
    "factorization,mode,policy,seconds,total_seconds,speedup,offloaded_flop_share,device_bytes,"   \
    "fits"
#define DATA_COLUMNS                                                                               \
    "mode,policy,seconds,panel_return_seconds,gflop,offloaded_flop_share,device_bytes,fits,"       \
    "factorizations_to_repay,factorization,panel_seconds,first_transfer_seconds,total_seconds,"    \
    "host_seconds,host_threads,speedup,speedup_low,speedup_high,start_up_seconds,"                 \
    "extrapolated_share,advised,verdict,doubts," WHOLE_SOLVE_COLUMNS ",whole_verdict"

static void write_table_row(struct table_writer *table, const struct advice *advice,
                            const struct way *way)
{
    write_text(table, factorization_name(advice));
    write_text(table, way->mode);
    write_text(table, way->policy);
    write_real(table, way->seconds);
    write_real(table, way->total_seconds);
    write_real(table, way->speedup);
    write_real(table, way->acc_flops / larger(way->flops, 1));
    write_real(table, way->device_bytes);
    write_text(table, fits(advice, way));
}

/* Another solver's analysis and solves have no prices. */
static void write_whole_solve(struct table_writer *table, const struct advice *advice,
                              const struct way *way)
{
    const struct whole_solve *whole = &advice->whole;
    const double cells[] = {whole->analysis_seconds, whole->solve_seconds,
                            whole_solve_seconds(whole, way->total_seconds),
                            advice_whole_speedup(advice, way->speedup)};
    for (int i = 0; i < COUNT(cells); i++)
        write_real(table, advice->is_planned ? cells[i] : NAN);
    if (advice->is_planned)
        write_text(table, verdict_name(advice->whole_verdict));
    else
        write_empty(table);
}

static void write_data_row(struct table_writer *table, const struct advice *advice,
                           const struct way *way, int threads)
{
    write_text(table, way->mode);
    write_text(table, way->policy);
    write_real(table, way->seconds);
    write_real(table, way->return_seconds);
    write_real(table, 1e-9 * way->flops);
    write_real(table, way->acc_flops / larger(way->flops, 1));
    write_real(table, way->device_bytes);
    write_text(table, fits(advice, way));
    write_real(table, way->factorizations);
    write_text(table, factorization_name(advice));
    write_real(table, way->panel_seconds);
    write_real(table, way->first_transfer_seconds);
    write_real(table, way->total_seconds);
    write_real(table, advice->host->total_seconds);
    write_int(table, threads);
    write_real(table, way->speedup);
    write_real(table, way->speedup_low);
    write_real(table, way->speedup_high);
    write_real(table, way->start_up_seconds);
    write_real(table, confidence_extrapolated_share(&way->confidence));
    write_text(table, way == advice->advised ? "yes" : "no");
    write_text(table, verdict_name(advice->verdict));
    write_text(table, advice->doubts);
    write_whole_solve(table, advice, way);
}

static bool is_planned_lu(const struct advice *advice)
{
    return advice->is_planned && !advice->is_cholesky;
}

/* A planned LU has one row, the plan's. It says what the host alone would take. */
static accsplit_status print_ways(const struct task *t, enum format format, accsplit_error *error)
{
    struct table_writer table;
    table_begin(&table, stdout, format, format == FORMAT_TABLE ? TABLE_COLUMNS : DATA_COLUMNS);
    for (const struct advice *advice = t->advice; advice < t->advice + t->count; advice++) {
        int rows = is_planned_lu(advice) ? 1 : advice->count;
        for (const struct way *way = advice->ways; way < advice->ways + rows; way++) {
            if (format == FORMAT_TABLE)
                write_table_row(&table, advice, way);
            else
                write_data_row(&table, advice, way, t->loaded.model->threads);
        }
    }
    return table_end(&table, error);
}

static const char *title_of(const struct advice *advice)
{
    return advice->is_cholesky ? "Cholesky" : advice->is_planned ? "Planned LU" : "LU";
}

static void add_comparison(char *text, size_t size, const struct advice *advice,
                           enum verdict verdict, const char *noun)
{
    const struct way *best = advice->best              ? advice->best
                             : verdict == DOES_NOT_PAY ? NULL
                                                       : advice->nearest;
    double capacity = advice->capacity_bytes;
    if (best)
        text_append(text, size,
                    ", and %s with the %s (%s to %s as fast), using %.3g GB of its memory",
                    seconds_in_words(best->total_seconds).text, noun,
                    ratio_in_words(best->speedup_low).text, ratio_in_words(best->speedup_high).text,
                    1e-9 * best->device_bytes);
    else if (advice->factor_bytes > capacity)
        text_append(text, size, ", and no faster way fits in %.3g GB", 1e-9 * capacity);
    else if (verdict == DOES_NOT_PAY)
        text_append(text, size, ", and no part of it is predicted to be faster on the %s", noun);
}

static void describe_whole_solve(const struct advice *advice, const char *noun)
{
    const struct way *best = advice->best;
    char text[512];
    whole_solve_in_words(&advice->whole, text, sizeof text);
    TEXT_ADD(
        text, " take %s on the host",
        seconds_in_words(whole_solve_seconds(&advice->whole, advice->host->total_seconds)).text);
    if (best)
        TEXT_ADD(text, ", and %s with the %s (%s as fast)",
                 seconds_in_words(whole_solve_seconds(&advice->whole, best->total_seconds)).text,
                 noun, ratio_in_words(advice_whole_speedup(advice, best->speedup)).text);
    describe_line("", "In all, %s.", text);
}

static void describe_verdict(const struct task *t, const struct advice *advice, const char *label)
{
    static const char *const verbs[] = {
        [DOES_NOT_PAY] = "does not pay", [MAY_PAY] = "may pay", [PAYS] = "pays"};
    const accsplit_model *model = t->loaded.model;
    const char *noun = accelerator_noun(&t->loaded.chosen.profile);
    char host[2 * NODE_TEXT];
    char text[2048] = "stay on the host";
    host_in_words(&t->loaded.chosen.profile, model->threads, host, sizeof host);
    enum verdict verdict = advice->is_planned ? advice->whole_verdict : advice->verdict;
    if (model->has_device)
        TEXT_SET(text, "the %s %s", noun, verbs[verdict]);
    if (verdict != DOES_NOT_PAY && advice->pays_from > 1)
        TEXT_ADD(text, " from %.0f factorizations in one run", advice->pays_from);
    TEXT_ADD(text, ": the whole %s factorization takes %s on %s",
             advice->is_cholesky ? "Cholesky" : "LU",
             seconds_in_words(advice->host->total_seconds).text, host);
    if (model->has_device)
        add_comparison(text, sizeof text, advice, verdict, noun);
    else
        TEXT_ADD(text, "; %s", accsplit_describe(model, ACCSPLIT_FIELD_NO_DEVICE));
    describe_line(label, "%s.", text);
    if (advice->is_planned)
        describe_whole_solve(advice, noun);
    if (*advice->doubts)
        describe_line("", "This is unsure: %s.", advice->doubts);
}

static void describe_factors(const struct advice *advice, const char *label)
{
    char text[128] = "give --device-memory to see whether they fit";
    if (!isnan(advice->capacity_bytes))
        TEXT_SET(text, "which %s in %.3g GB",
                 advice->factor_bytes <= advice->capacity_bytes ? "fit" : "do not fit",
                 1e-9 * advice->capacity_bytes);
    describe_line(label, "%.4g Gflop%s, and factors of %s%s %s", 1e-9 * advice->ways->flops,
                  advice->is_planned ? "" : " in updates",
                  bytes_in_words(advice->factor_bytes).text,
                  isnan(advice->capacity_bytes) ? ";" : ",", text);
}

/* Cholesky comes first here, since it is what a definite matrix would get. */
static void describe(const struct task *t)
{
    const struct advice *first = &t->advice[t->count > 1 && t->advice[1].is_cholesky];
    char text[256];
    describe_line("Profile", "%s (%s), type %c", t->loaded.chosen.profile.name,
                  t->loaded.chosen.profile.device, t->loaded.model->type);
    if (t->input.matrix.is_matrix) {
        matrix_in_words(&t->input.matrix, text, sizeof text);
        describe_line("Matrix", "%s", text);
    }
    for (const struct advice *advice = t->advice; advice < t->advice + t->count; advice++)
        describe_factors(advice, title_of(advice));
    describe_verdict(t, first, "Verdict");
    for (const struct advice *advice = t->advice; advice < t->advice + t->count; advice++)
        if (advice != first)
            describe_verdict(t, advice, advice->is_planned ? "Planned LU" : "As LU");
    if (first->verdict != DOES_NOT_PAY && first->best && !isnan(first->best->start_up_seconds))
        describe_line("Start-up", "%s once in each run, beyond those times",
                      seconds_in_words(first->best->start_up_seconds).text);
    putchar('\n');
}

static void warn(const struct task *t, int threads)
{
    const struct analysis *matrix = &t->input.matrix;
    if (threads && threads != t->loaded.model->threads)
        print_notice(
            "--threads %d cannot be priced: the host is the %d threads that the profile timed",
            threads, t->loaded.model->threads);
    if (matrix->is_matched)
        print_notice("%s has %lld zeros on its diagonal, so its rows were matched first",
                     t->input.name, (long long)matrix->missing_diagonal);
    warn_of_diagonal(&t->input);
    if (matrix->unmatched)
        print_notice("%s is singular: any order of its rows leaves %lld zeros on the diagonal",
                     t->input.name, (long long)matrix->unmatched);
    for (const struct advice *advice = t->advice; advice < t->advice + t->count; advice++) {
        if (*advice->derived)
            print_notice("%s: %s", title_of(advice), advice->derived);
        warn_of_prices(title_of(advice), advice->is_timed_whole, &advice->advised->confidence);
    }
    if (matrix->is_matrix)
        warn_of_derived(t->loaded.model);
    if (t->input.trace.count)
        print_notice("%sordering, solves and communication between ranks are not counted",
                     t->count > 1 ? "for SuperLU_DIST, " : "");
}

/* A matrix that may be definite is ordered for Cholesky, and its LU has the same supernodes. */
static accsplit_status advise_on_plans(const struct request *request, struct task *t,
                                       double capacity, accsplit_error *error)
{
    struct analysis *matrix = &t->input.matrix;
    matrix->is_lu = !(matrix->is_symmetric && matrix->has_positive_diagonal);
    TRY(input_order(request, t->loaded.model, &t->input, error));
    for (int is_lu = matrix->is_lu; is_lu < 2; is_lu++) {
        matrix->is_lu = is_lu;
        TRY(advise_on_supernodes(t->loaded.model, matrix, request_factorizations(request), capacity,
                                 &t->advice[t->count++], error));
    }
    return ACCSPLIT_OK;
}

static accsplit_status advise(const struct request *request, struct task *t, accsplit_error *error)
{
    accsplit_selection selection = request_selection(request);
    enum format format = request_format(request);
    request_capacity(request);
    request_factorizations(request);
    TRY(input_read(request, FOR_ADVICE, flag_text(request, &flag_trace), &t->input, error));
    selection.type = input_type(request, &t->input);
    TRY(loaded_open(&selection, &t->loaded, error));
    double capacity = find_capacity(request, &t->loaded);
    if (t->input.trace.count)
        TRY(advise_on_trace(t->loaded.model, &t->input.trace, request_options(request).triangular,
                            capacity, &t->advice[t->count++], error));
    if (t->input.matrix.is_matrix)
        TRY(advise_on_plans(request, t, capacity, error));
    warn(t, selection.threads);
    if (format == FORMAT_TABLE)
        describe(t);
    return print_ways(t, format, error);
}

static accsplit_status do_advise(const struct request *request, accsplit_error *error)
{
    struct task task = {0};
    accsplit_status status = advise(request, &task, error);
    loaded_close(&task.loaded);
    input_free(&task.input);
    return status;
}

const struct command command_advise = {
    .name = "advise",
    .arguments = "MATRIX|TRACE",
    .summary = "Say whether the accelerator pays for a matrix",
    .details =
        "A matrix is priced as LU through SuperLU_DIST's analysis, and as a planned LU with its "
        "analysis and a solve. "
        "If it is symmetric with a positive diagonal, it is also priced as a planned Cholesky "
        "factorization. A complex one is type z unless --type is given. " MATRIX_FILES,
    .flags = {PROFILE_FLAGS, &flag_format, &flag_grid, &flag_triangular, &flag_trace,
              &flag_device_memory, &flag_factorizations, &flag_keep_ordering},
    .least_arguments = 1,
    .most_arguments = 1,
    .run = do_advise};
