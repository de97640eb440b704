/* Samples and shapes as CSV. */
#ifndef FORMATS_SAMPLE_CSV_H
#define FORMATS_SAMPLE_CSV_H

#include "formats/text_file.h"
#include "model/sample.h"

/* The largest byte count that a double holds exactly. */
#define MOST_BYTES (INT64_C(1) << 53)

/* Adds the file's rows to `samples`. A row with a `mode` and no `kernel` is a whole update. */
accsplit_status samples_parse(struct text_file *file, struct samples *samples,
                              accsplit_error *error);
accsplit_status samples_read(const char *path, struct samples *samples, accsplit_error *error);

struct shapes {
    accsplit_shape *items;
    size_t count, capacity;
};

/* Reads the columns that `cells` (HAS_MN and so on) calls for. The caller frees shapes->items. */
accsplit_status shapes_parse(struct text_file *file, unsigned cells, struct shapes *shapes,
                             accsplit_error *error);

#endif
