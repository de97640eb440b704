/* The driver of every benchmark that compares whole commands. `turns` runs them and prints a line
 * for each run: its way's name, its seconds, and each number that it printed. `ratio` reads those
 * lines. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "evaluate/checkup/capture.h"
#include "evaluate/turns/turns.h"
#include "tools/bench/bench.h"

static const char SEPARATORS[] = " \t\r\n,";

static accsplit_status run_way(void *context, int way, int round, accsplit_error *error)
{
    (void)round;
    const char *name = ((char **)context)[way];
    const char *argv[] = {"bash", "-e", "-o", "pipefail", "-c", strchr(name, '=') + 1, NULL};
    char *output;
    double start = clock_seconds();
    TRY(capture_output(argv, "", INFINITY, &output, error));
    printf("%.*s %.6g", (int)strcspn(name, "="), name, clock_seconds() - start);
    for (char *rest = output, *word; (word = strsep(&rest, SEPARATORS));) {
        char *end;
        (void)strtod(word, &end);
        if (end != word && !*end)
            printf(" %s", word);
    }
    free(output);
    putchar('\n');
    fflush(stdout);
    return ACCSPLIT_OK;
}

accsplit_status bench_turns(char **arguments, accsplit_error *error)
{
    int rounds = 0;
    int ways = 0;
    TRY(parse_int_size(*arguments++, "ROUNDS", &rounds, error));
    for (; arguments[ways]; ways++) {
        size_t length = strcspn(arguments[ways], "= \t\n,");
        if (!length || arguments[ways][length] != '=')
            return FAIL(error, ACCSPLIT_INVALID, "'%s' is not NAME=COMMAND with a one-word name",
                        arguments[ways]);
    }
    return turns_take(ways, rounds, run_way, arguments, error);
}

/* One number from each run of a way. */
struct series {
    const char *way;
    int rounds;
    double values[TURNS_MOST_ROUNDS], median;
};

static accsplit_status read_series(FILE *runs, int column, struct series *s, accsplit_error *error)
{
    char *line = NULL;
    size_t capacity = 0;
    bool is_number = true;
    rewind(runs);
    while (is_number && s->rounds < TURNS_MOST_ROUNDS && getline(&line, &capacity, runs) > 0) {
        char *rest = line;
        const char *word = strsep(&rest, SEPARATORS);
        if (strcmp(word, s->way) != 0)
            continue;
        for (int i = 0; i <= column && word; i++)
            word = strsep(&rest, SEPARATORS);
        is_number = word && text_to_double(word, &s->values[s->rounds++]);
    }
    free(line);
    if (!is_number || !s->rounds)
        return FAIL(error, ACCSPLIT_INVALID, "'%s' has no runs, or one without a finite number %d",
                    s->way, column);
    s->median = turns_median(s->values, s->rounds).median;
    return ACCSPLIT_OK;
}

/* Of the ways in `names`, the one with the least median. */
static accsplit_status best_series(FILE *runs, char *names, const char *number, struct series *best,
                                   accsplit_error *error)
{
    int column = 0;
    TRY(parse_int_size(number, "NUMBER", &column, error));
    for (const char *name; (name = strsep(&names, ","));) {
        struct series series = {.way = name};
        TRY(read_series(runs, column, &series, error));
        if (!best->rounds || series.median < best->median)
            *best = series;
    }
    return ACCSPLIT_OK;
}

accsplit_status bench_ratio(char **arguments, accsplit_error *error)
{
    FILE *runs = fopen(arguments[0], "r");
    if (!runs)
        return FAIL(error, ACCSPLIT_IO, "cannot read %s: %s", arguments[0], strerror(errno));
    struct series over = {0};
    struct series under = {0};
    accsplit_status status = best_series(runs, arguments[1], arguments[2], &over, error);
    if (!status)
        status = best_series(runs, arguments[3], arguments[4], &under, error);
    fclose(runs);
    TRY(status);
    if (over.rounds != under.rounds)
        return FAIL(error, ACCSPLIT_INVALID, "'%s' ran %d times, but '%s' %d times", over.way,
                    over.rounds, under.way, under.rounds);
    struct median_interval ratio = turns_ratio(over.values, under.values, over.rounds);
    printf("%.6g %.6g %.6g %s %.6g %s %.6g\n", ratio.median, ratio.low, ratio.high, over.way,
           over.median, under.way, under.median);
    return ACCSPLIT_OK;
}
