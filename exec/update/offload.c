/* Handing a share to the accelerator: making room, packing it, and queueing its work. */
#include <string.h>

#include "base/util.h"
#include "exec/executor.h"
#include "model/price.h"

/* A resident product passes through a buffer of at most this size, some columns at a time. A GEMM
 * of this many columns is efficient, and wastes little above a diagonal. */
enum { MOST_PRODUCT_BYTES = 256 << 20, EFFICIENT_COLUMNS = 512, LEAST_COLUMNS = 16 };

/* Where each array lies in the one buffer that is sent. L is first. */
struct packet {
    size_t b, rows, cols, row_panels, col_panels, bytes;
};

/* The highest matrix indices of a share. */
struct reach {
    int32_t last_row, last_col;
};

struct handover {
    accsplit_exec *exec;
    const struct share *share;
    bool is_resident;
    struct offload *offload;
    struct packet packet;
    struct reach reach;
    struct registered_panel *new_shadows; /* linked by next_new */
    size_t header_bytes; /* theirs, which follow the packet where they have to be sent */
};

static struct reach reach_of(const struct destination *to)
{
    struct reach reach = {0, 0};
    for (int i = 0; i < to->m; i++)
        reach.last_row = max_int(reach.last_row, to->rows[i]);
    for (int j = 0; j < to->n; j++)
        reach.last_col = max_int(reach.last_col, to->cols[j]);
    return reach;
}

/* The panel of column `at`, or from n on of a row, if any entry goes there. */
static struct registered_panel *touched(const struct destination *to, struct reach reach, int at)
{
    struct panel_view *view = at < to->n ? to->col_panels[at] : to->row_panels[at - to->n];
    if (!view)
        return NULL;
    bool is_touched =
        at < to->n ? reach.last_row >= view->first : reach.last_col >= view->first + view->width;
    return is_touched ? panel_of(view) : NULL;
}

static int owner_count(const struct destination *to)
{
    return to->n + (to->lower ? 0 : to->m);
}

double offload_fetch_seconds(accsplit_exec *exec, const struct share *share)
{
    struct reach reach = reach_of(&share->to);
    double seconds = 0;
    const struct registered_panel *before = NULL;
    for (int at = 0; at < owner_count(&share->to); at++) {
        const struct registered_panel *panel = touched(&share->to, reach, at);
        if (panel && panel != before && !panel->shadow)
            seconds += price_fetch(exec->model, (double)shadow_value_bytes(panel, exec->type));
        before = panel;
    }
    return seconds;
}

void offload_note_ready(const struct share *share, double seconds)
{
    struct reach reach = reach_of(&share->to);
    for (int at = 0; at < owner_count(&share->to); at++) {
        struct registered_panel *panel = touched(&share->to, reach, at);
        if (panel)
            panel->predicted_ready = seconds;
    }
}

static struct packet lay_out(const struct share *share)
{
    size_t m = (size_t)share->to.m;
    size_t n = (size_t)share->to.n;
    size_t column = (size_t)share->gemm.k * type_bytes(share->to.type);
    struct packet packet = {.b = heap_rounded(m * column)};
    packet.col_panels = packet.b + (share->is_rank_k ? 0 : heap_rounded(n * column));
    packet.row_panels = packet.col_panels + n * sizeof(void *);
    packet.rows = packet.col_panels + (size_t)owner_count(&share->to) * sizeof(void *);
    packet.cols = packet.rows + m * sizeof(int32_t);
    packet.bytes = heap_rounded(packet.cols + n * sizeof(int32_t));
    return packet;
}

static bool reserve_shadows(struct handover *o)
{
    accsplit_exec *exec = o->exec;
    bool sends = !exec->device->traits.shares_memory;
    if (sends && !exec->fetch_buffer)
        exec->fetch_buffer = heap_allocate(&exec->pinned_heap, 2 * (size_t)FETCH_BYTES);
    if (sends && !exec->fetch_buffer)
        return false;
    for (int at = 0; at < owner_count(&o->share->to); at++) {
        struct registered_panel *panel = touched(&o->share->to, o->reach, at);
        if (!panel || panel->shadow)
            continue;
        panel->shadow = heap_allocate(&exec->device_heap, shadow_bytes(panel, exec->type));
        if (!panel->shadow)
            return false;
        panel->next_new = o->new_shadows;
        o->new_shadows = panel;
        o->header_bytes += sends ? shadow_header_bytes(panel) : 0;
    }
    return true;
}

/* A buffer that is outgrown may still be in use, so it is freed with this offload. */
static bool reserve_shared_product(struct handover *o)
{
    accsplit_exec *exec = o->exec;
    size_t column = (size_t)o->share->to.m * type_bytes(exec->type);
    size_t least = column * (size_t)min_int(o->share->to.n, LEAST_COLUMNS);
    double most = smaller(MOST_PRODUCT_BYTES, (double)exec->device_heap.limit / 8);
    size_t wanted = (size_t)larger((double)least, smaller((double)column * o->share->to.n, most));
    if (wanted <= exec->product_bytes)
        return true;
    wanted = (size_t)larger((double)wanted, smaller(2.0 * (double)exec->product_bytes, most));
    char *product = heap_allocate(&exec->device_heap, wanted);
    if (!product)
        return least <= exec->product_bytes;
    o->offload->product = exec->product;
    o->offload->product_bytes = exec->product_bytes;
    exec->product = product;
    exec->product_bytes = wanted;
    return true;
}

/* Where memory is shared, what is staged or returned is the device's own. */
static bool reserve(struct handover *o)
{
    accsplit_exec *exec = o->exec;
    struct offload *offload = o->offload;
    bool sends = !exec->device->traits.shares_memory;
    if (o->is_resident && !reserve_shadows(o))
        return false;
    offload->sent_bytes = o->packet.bytes;
    offload->staged_bytes = o->packet.bytes + o->header_bytes;
    offload->sent = heap_allocate(&exec->device_heap, offload->sent_bytes);
    if (!offload->sent)
        return false;
    offload->staged =
        sends ? heap_allocate(&exec->pinned_heap, offload->staged_bytes) : offload->sent;
    if (!offload->staged || o->is_resident)
        return offload->staged && (exec->device->ops->update || reserve_shared_product(o));
    offload->product_bytes =
        (size_t)o->share->to.m * (size_t)o->share->to.n * type_bytes(exec->type);
    offload->product = heap_allocate(&exec->device_heap, offload->product_bytes);
    if (offload->product)
        offload->returned =
            sends ? heap_allocate(&exec->pinned_heap, offload->product_bytes) : offload->product;
    return offload->returned;
}

static void give_up(struct handover *o)
{
    for (struct registered_panel *panel = o->new_shadows; panel; panel = panel->next_new) {
        heap_free(&o->exec->device_heap, panel->shadow, shadow_bytes(panel, o->exec->type));
        panel->shadow = NULL;
    }
    offload_recycle(o->exec, o->offload);
}

static void stage_matrix(const struct handover *o, size_t at, const void *from, int rows,
                         int columns, int ld)
{
    size_t element = type_bytes(o->exec->type);
    executor_copy(o->exec, &(struct copy_call){.to = o->offload->staged + at,
                                               .from = from,
                                               .bytes = (size_t)rows * element,
                                               .columns = (size_t)columns,
                                               .to_pitch = (size_t)rows * element,
                                               .from_pitch = (size_t)ld * element});
}

/* The panels in the packet are the shadows, or for a round trip the host's own. */
static void stage(const struct handover *o)
{
    const struct gemm_call *gemm = &o->share->gemm;
    const struct destination *to = &o->share->to;
    char *staged = o->offload->staged;
    stage_matrix(o, 0, gemm->a, gemm->m, gemm->k, gemm->lda);
    if (gemm->trans_b == 'N')
        stage_matrix(o, o->packet.b, gemm->b, gemm->k, gemm->n, gemm->ldb);
    else if (!o->share->is_rank_k)
        stage_matrix(o, o->packet.b, gemm->b, gemm->n, gemm->k, gemm->ldb);
    memcpy(staged + o->packet.rows, to->rows, (size_t)to->m * sizeof *to->rows);
    memcpy(staged + o->packet.cols, to->cols, (size_t)to->n * sizeof *to->cols);
    void **owners = (void **)(staged + o->packet.col_panels);
    for (int at = 0; at < owner_count(to); at++) {
        struct registered_panel *panel = touched(to, o->reach, at);
        owners[at] = panel && o->is_resident ? (void *)panel->shadow : (void *)panel;
        if (panel)
            panel->last_offload = o->offload->number;
    }
}

static struct destination destination_in(const struct handover *o, const char *packet)
{
    struct destination to = o->share->to;
    to.rows = (const int32_t *)(packet + o->packet.rows);
    to.cols = (const int32_t *)(packet + o->packet.cols);
    to.col_panels = (struct panel_view *const *)(packet + o->packet.col_panels);
    to.row_panels = to.lower ? NULL : (struct panel_view *const *)(packet + o->packet.row_panels);
    return to;
}

/* The share as the device has it. Its indices are still the host's, so that parts can be cut. */
static struct share sent_share(const struct handover *o)
{
    struct share share = *o->share;
    struct gemm_call *gemm = &share.gemm;
    ptrdiff_t b_in_a = share.is_rank_k ? (const char *)gemm->b - (const char *)gemm->a : 0;
    gemm->a = o->offload->sent;
    gemm->lda = gemm->m;
    gemm->b = o->offload->sent + (share.is_rank_k ? b_in_a : (ptrdiff_t)o->packet.b);
    gemm->ldb = share.is_rank_k ? gemm->m : gemm->trans_b == 'N' ? gemm->k : gemm->n;
    return share;
}

static void send(const struct handover *o)
{
    accsplit_exec *exec = o->exec;
    struct device *device = exec->device;
    const struct offload *offload = o->offload;
    bool sends = !device->traits.shares_memory;
    char *header = offload->staged + o->packet.bytes;
    for (struct registered_panel *panel = o->new_shadows; panel; panel = panel->next_new) {
        size_t bytes = shadow_header_bytes(panel);
        shadow_write_header(panel, sends ? header : panel->shadow);
        device->ops->zero(device, STREAM_WORK, panel->shadow + bytes,
                          shadow_value_bytes(panel, exec->type));
        struct copy_call copy = copy_of(panel->shadow, header, bytes);
        if (sends) {
            device->ops->send(device, STREAM_SEND, &copy);
            header += bytes;
        }
        exec->panels.shadows++;
        exec->totals.shadows++;
    }
    device->ops->record(device, STREAM_SEND, offload->began);
    if (!sends)
        return;
    struct copy_call copy = copy_of(offload->sent, offload->staged,
                                    o->is_resident ? o->packet.bytes : o->packet.col_panels);
    device->ops->send(device, STREAM_SEND, &copy);
    device->ops->record(device, STREAM_SEND, exec->link);
    device->ops->follow(device, STREAM_WORK, exec->link);
}

static void queue_resident(const struct handover *o, int variant)
{
    accsplit_exec *exec = o->exec;
    struct device *device = exec->device;
    struct share whole = sent_share(o);
    struct destination to = destination_in(o, o->offload->sent);
    to.variant = (unsigned char)variant;
    if (device->ops->update) {
        device->ops->update(device, STREAM_WORK, &whole.gemm, &to);
        return;
    }
    size_t fit = exec->product_bytes / ((size_t)to.m * type_bytes(to.type));
    int width = fit < (size_t)to.n ? (int)fit : to.n;
    if (to.lower && !whole.gemm.lower)
        width = min_int(width, max_int(EFFICIENT_COLUMNS, to.n / 8));
    for (int col = 0; col < to.n; col += width) {
        struct share part = share_part(&whole, 0, to.m, col, min_int(col + width, to.n));
        struct destination there =
            destination_part(&to, to.m - part.to.m, to.m, col, col + part.to.n);
        part.gemm.c = exec->product;
        part.gemm.ldc = part.to.m;
        device->ops->gemm(device, STREAM_WORK, &part.gemm);
        device->ops->scatter_into(device, STREAM_WORK, &there, exec->product, part.to.m);
    }
}

/* Each piece's product is packed at the place of its first column. */
static void queue_round_trip(const struct handover *o)
{
    struct device *device = o->exec->device;
    struct offload *offload = o->offload;
    struct share whole = sent_share(o);
    size_t element = type_bytes(whole.to.type);
    offload->to = destination_in(o, offload->staged);
    for (int piece = 0; piece < offload->pieces; piece++) {
        int col = offload_column(offload, piece);
        struct share part =
            share_part(&whole, 0, whole.to.m, col, offload_column(offload, piece + 1));
        size_t at = (size_t)col * (size_t)whole.to.m * element;
        part.gemm.c = offload->product + at;
        part.gemm.ldc = part.to.m;
        device->ops->gemm(device, STREAM_WORK, &part.gemm);
        if (!device->traits.shares_memory) {
            struct copy_call copy = copy_of(offload->returned + at, part.gemm.c,
                                            (size_t)part.to.m * (size_t)part.to.n * element);
            device->ops->record(device, STREAM_WORK, o->exec->link);
            device->ops->follow(device, STREAM_RETURN, o->exec->link);
            device->ops->receive(device, STREAM_RETURN, &copy);
        }
        device->ops->record(device, STREAM_RETURN, offload->done[piece]);
    }
}

bool offload_share(accsplit_exec *exec, const struct share *share, accsplit_mode mode,
                   int acc_variant)
{
    struct handover o = {.exec = exec,
                         .share = share,
                         .is_resident = mode == ACCSPLIT_RESIDENT,
                         .packet = lay_out(share),
                         .reach = reach_of(&share->to)};
    int pieces = 1 << exec->variants.pieces[streams_class((double)share->to.m * share->to.n)];
    o.offload = offload_new(exec, o.is_resident ? 1 : min_int(pieces, share->to.n));
    if (!o.offload)
        return false;
    if (!reserve(&o)) {
        give_up(&o);
        return false;
    }
    queue_append(exec, o.offload);
    stage(&o);
    send(&o);
    if (o.is_resident) {
        queue_resident(&o, acc_variant);
        exec->device->ops->record(exec->device, STREAM_WORK, o.offload->done[0]);
    } else {
        queue_round_trip(&o);
    }
    return true;
}
