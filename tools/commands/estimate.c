/* accsplit estimate: a kernel's time at given shapes. */
#include <stdlib.h>
#include <strings.h>

#include "formats/sample_csv.h"
#include "tools/commands/commands.h"

static const struct flag flag_shapes = {"shapes", "FILE",
                                        "Read shapes from CSV with m,n,k or bytes", 0};
static const struct flag flag_block = {"block", "WIDTH",
                                       "The width of acc_scatter's blocks (default: 128)", 0};

/* The sizes that the named kernel or total takes. */
static unsigned cells_of(const struct request *request)
{
    const char *name = request->arguments[0];
    enum kernel kernel = CPU_GEMM;
    accsplit_error error;
    if (strcasecmp(name, "cpu") != 0 && strcasecmp(name, "acc") != 0 &&
        kernel_find(name, &kernel, &error))
        usage_error(request, "%s, or the totals cpu and acc", error.message);
    return (kernel_has(kernel, HAS_MN) ? HAS_MN : 0) | (kernel_has(kernel, HAS_K) ? HAS_K : 0) |
           (kernel_has(kernel, HAS_BYTES) ? HAS_BYTES : 0);
}

static accsplit_shape shape_of_arguments(const struct request *request, unsigned cells)
{
    static const char *const names[] = {"M", "N", "K"};
    int given = request->count - 1;
    accsplit_shape shape = {0};
    int *sizes[] = {&shape.m, &shape.n, &shape.k};
    accsplit_error error;
    /* A scatter has no k, but takes one like the rest. */
    if (cells & HAS_MN ? given != 3 && (given != 2 || cells & HAS_K) : given != (cells != 0))
        usage_error(request, "%s takes %s", request->arguments[0],
                    cells & HAS_MN ? "M N K, or --shapes FILE"
                    : cells        ? "BYTES, or --shapes FILE"
                                   : "no sizes");
    for (int i = 0; i < given && i < COUNT(sizes); i++) {
        const char *text = request->arguments[i + 1];
        if (cells & HAS_MN ? parse_int_size(text, names[i], sizes[i], &error)
                           : parse_size(text, "BYTES", MOST_BYTES, &shape.bytes, &error))
            usage_error(request, "%s", error.message);
    }
    return shape;
}

static accsplit_status print(const struct request *request, const accsplit_model *model,
                             unsigned cells, const struct shapes *shapes, accsplit_error *error)
{
    const char *kernel = request->arguments[0];
    int block = flag_int(request, &flag_block, 1, INT_MAX, 0);
    accsplit_estimate estimate;
    TRY(accsplit_estimate_kernel(model, kernel, &(accsplit_shape){0}, &estimate, error));
    char columns[64];
    TEXT_SET(columns, "%sseconds,low,high,extrapolated",
             cells & HAS_MN ? "m,n,k,"
             : cells        ? "bytes,"
                            : "");
    struct table_writer table;
    table_begin(&table, stdout, request_format(request), columns);
    for (size_t i = 0; i < shapes->count; i++) {
        accsplit_shape shape = shapes->items[i];
        shape.block = shape.block ? shape.block : block;
        accsplit_estimate_kernel(model, kernel, &shape, &estimate, NULL);
        if (cells & HAS_MN) {
            write_int(&table, shape.m);
            write_int(&table, shape.n);
            write_int(&table, shape.k);
        } else if (cells) {
            write_int(&table, shape.bytes);
        }
        write_real(&table, estimate.seconds);
        write_real(&table, estimate.low);
        write_real(&table, estimate.high);
        write_int(&table, estimate.extrapolated);
    }
    return table_end(&table, error);
}

static accsplit_status estimate(const struct request *request, unsigned cells,
                                const struct shapes *shapes, accsplit_error *error)
{
    accsplit_selection selection = request_selection(request);
    struct loaded loaded;
    accsplit_status status = loaded_open(&selection, &loaded, error);
    if (!status)
        status = print(request, loaded.model, cells, shapes, error);
    loaded_close(&loaded);
    return status;
}

static accsplit_status do_estimate(const struct request *request, accsplit_error *error)
{
    unsigned cells = cells_of(request);
    const char *path = flag_text(request, &flag_shapes);
    if (!path) {
        accsplit_shape shape = shape_of_arguments(request, cells);
        return estimate(request, cells, &(struct shapes){.items = &shape, .count = 1}, error);
    }
    if (request->count > 1 || !cells)
        usage_error(request, "--shapes goes with a kernel that has sizes, and replaces them");
    struct text_file file;
    struct shapes shapes = {0};
    accsplit_status status = text_file_open(&file, path, error);
    if (!status)
        status = shapes_parse(&file, cells, &shapes, error);
    text_file_close(&file);
    if (!status)
        status = estimate(request, cells, &shapes, error);
    free(shapes.items);
    return status;
}

const struct command command_estimate = {
    .name = "estimate",
    .arguments = "KERNEL M N K\nKERNEL BYTES\nKERNEL --shapes FILE",
    .summary = "Estimate a kernel's time, with a 90% interval",
    .details = "KERNEL is cpu or acc (GEMM and scatter together), or one of the profile's kernels, "
               "such as cpu_gemm, cpu_block_gemm, cpu_scatter, acc_gemm, acc_scatter, h2d, d2h or "
               "acc_sync. 'accsplit show' lists them.",
    .flags = {PROFILE_FLAGS, &flag_format, &flag_shapes, &flag_block},
    .least_arguments = 1,
    .most_arguments = 4,
    .run = do_estimate};
