/* Gives the same bytes to every parser of text that is written here. */
#include "tests/robust/fuzz/harness.h"

#include <stdlib.h>

#include "base/device_name.h"
#include "formats/sample_csv.h"
#include "formats/trace.h"
#include "formats/upstream.h"
#include "partition/update/blocks.h"
#include "partition/update/policy.h"

enum { TRACE = UPSTREAM_TABLES, SAMPLES, SHAPES, NAMES, PARSERS };

int fuzz_accepted;

static void insist(bool holds)
{
    if (!holds)
        abort();
}

static accsplit_status parse_trace(struct text_file *file, accsplit_error *error)
{
    struct trace trace;
    accsplit_status status = trace_parse(file, &trace, error);
    if (!status) {
        trace_deal(&trace, 2, 3);
        trace_make_triangular(&trace);
    }
    for (size_t i = 0; !status && i < trace.count; i++)
        insist(trace.updates[i].k >= 0 && blocks_largest(&trace.updates[i].l) >= 0 &&
               blocks_largest(&trace.updates[i].u) >= 0);
    trace_free(&trace);
    return status;
}

static accsplit_status parse(int parser, struct text_file *file, accsplit_error *error)
{
    struct samples samples = {0};
    struct shapes shapes = {0};
    accsplit_status status;
    if (parser == TRACE)
        return parse_trace(file, error);
    if (parser == NAMES)
        return device_name_parse(file->bytes, &(struct device_name){0}, error)
                   ? policy_parse(file->bytes, &(struct policy){0}, error)
                   : ACCSPLIT_OK;
    if (parser == SHAPES)
        status = shapes_parse(file, HAS_MN | HAS_K, &shapes, error);
    else if (parser == SAMPLES)
        status = samples_parse(file, &samples, error);
    else
        status = upstream_parse(file, parser, 'd', &samples, error);
    for (size_t i = 0; i < samples.count; i++)
        insist(samples.items[i].kernel < KERNELS && samples.items[i].seconds > 0 &&
               isfinite(samples.items[i].seconds));
    for (size_t i = 0; i < shapes.count; i++)
        insist(shapes.items[i].m >= 0 && shapes.items[i].n >= 0 && shapes.items[i].k >= 0);
    samples_free(&samples);
    free(shapes.items);
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count)
{
    fuzz_accepted = 0;
    for (int parser = 0; parser < PARSERS; parser++) {
        struct text_file file;
        accsplit_error error = {0};
        accsplit_status status = text_file_of(&file, "input", bytes, count, &error);
        if (!status)
            status = parse(parser, &file, &error);
        insist(!status || *error.message);
        fuzz_accepted += !status;
        text_file_close(&file);
    }
    return 0;
}
