/* Traces: the block structure of every update of a factorization. */
#ifndef FORMATS_TRACE_H
#define FORMATS_TRACE_H

#include "formats/text_file.h"

enum { MOST_BLOCKS = 1000000, MOST_UPDATES = 20000000 };

struct trace {
    accsplit_update *updates;
    size_t count;
    int32_t *ends;   /* of all the updates, in order */
    long title_line; /* a line of words that was passed over, or 0 */
};

/* Free the trace with trace_free, whatever these return. */
accsplit_status trace_parse(struct text_file *file, struct trace *trace, accsplit_error *error);
accsplit_status trace_read(const char *path, struct trace *trace, accsplit_error *error);
void trace_free(struct trace *trace);

/* Keeps the first rank's share on a process grid: every `rows`-th L block and every `cols`-th U
 * block of each update. */
void trace_deal(struct trace *trace, int rows, int cols);

/* Gives each update L's blocks as U's too, unless U's are L's first ones already. Returns how many
 * it changed. Call it after trace_deal. */
size_t trace_make_triangular(struct trace *trace);

#endif
