/* What every back end must do with panels. The argument names the device: pool:N or cuda:N. */
#include "device/batch_list.h"
#include "device/system_blas.h"
#include "tests/device/targets.h"
#include "tests/support/support.h"

enum { SKIPPED = 77, COLUMNS = 1000 };

static int exchanged_rows, grouped_products;

static void apply_sources(const struct target *t, int stream, bool in_slices)
{
    for (int i = 0; i < t->count * (is_lu ? 2 : 1); i++) {
        const struct factor_source *source = &t->sources[i % t->count];
        struct panel_update_call call = {type,    i < t->count ? t->panel : panel_twin(t->panel),
                                         *source, t->direct_rows[i % t->count],
                                         NULL,    0};
        if (call.direct_row < 0) {
            size_t rows = (size_t)(in_slices ? source->n + i : source->m + i);
            call.workspace_bytes = rows * (size_t)source->n * type_bytes(type);
            call.workspace = device_allocate(call.workspace_bytes);
        }
        device->panels->update(device, stream, &call);
    }
}

static void factor_alone(const struct target *t, int stream)
{
    struct factor_panel panels[] = {t->panel, panel_twin(t->panel)};
    device->panels->potrf(device, stream, type, panels);
    for (int i = 0; i < (is_lu ? 2 : 1) && t->panel.height > t->panel.width; i++)
        device->panels->trsm(device, stream, type, &panels[i]);
}

/* The workspace is too small for some of the products. */
static void run_batch(const struct target *targets, int count, bool factors, int variant)
{
    enum { WORKSPACE_BYTES = 100000 };
    struct batch_list list = {.lists_tiles = device->panels->lists_tiles};
    batch_begin(&list, type, factors,
                variant == BATCH_GROUPED ? device_allocate(WORKSPACE_BYTES) : NULL,
                WORKSPACE_BYTES);
    for (const struct target *t = targets; t < targets + count; t++) {
        batch_add_target(&list, t->panel, t->rows);
        for (int i = 0; i < t->count; i++)
            batch_add_source(&list, t->sources[i], t->source_rows[i]);
    }
    batch_end(&list);
    assert_false(list.is_out_of_memory);
    batch_list_send(&list, device, device_allocate(batch_list_bytes(&list)), false);
    device->panels->batch(device, 0, batch_at(&list, 0));
    grouped_products += batch_at(&list, 0)->product_count;
    batch_list_free(&list);
}

static uint64_t check_result(const struct target *t, bool factors)
{
    return is_lu && factors ? check_lu_factors(t, &exchanged_rows) : check_target(t);
}

static void work_on_lone_panels(int turns)
{
    for (int turn = 0; turn < turns; turn++) {
        struct target t;
        uint64_t bits[2];
        bool factors = turn % 3;
        type = ALL_TYPES[turn % 4];
        deepest = turn % 5 ? 12 : 40;
        draw_target(&t, turn < 8 ? 150 : 30, TALLEST, MOST_SOURCES, factors);
        for (int run = 0; run < 2; run++) {
            int stream = turn / 4 % MOST_STREAMS;
            send_target(&t);
            apply_sources(&t, stream, turn / 4 % 2);
            if (factors)
                factor_alone(&t, stream);
            bits[run] = check_result(&t, factors);
        }
        assert_true(bits[0] == bits[1]);
        free_target(&t);
        release_all();
    }
}

static void work_on_batches(int turns, int variant)
{
    static struct target targets[MOST_TARGETS];
    deepest = 12;
    for (int turn = 0; turn < turns; turn++) {
        int count = turn < 8 ? 1 + turn % 2 : 1 + random_below(&random_state, MOST_TARGETS);
        bool factors = turn / 4 % 2;
        uint64_t bits[2] = {0};
        type = ALL_TYPES[turn % 4];
        for (int i = 0; i < count; i++)
            draw_target(&targets[i], turn < 8 ? 70 : 19, turn < 8 ? TALLEST : 45,
                        turn < 8 ? MOST_SOURCES : (i + turn + 1) % (MOST_SOURCES + 1), factors);
        for (int run = 0; run < 2; run++) {
            for (int i = 0; i < count; i++)
                send_target(&targets[i]);
            run_batch(targets, count, factors, variant);
            for (int i = 0; i < count; i++)
                bits[run] += check_result(&targets[i], factors);
        }
        assert_true(bits[0] == bits[1]);
        for (int i = 0; i < count; i++)
            free_target(&targets[i]);
        release_all();
    }
}

TEST(a_panel_is_updated_factored_and_solved_with_the_same_bits_each_time)
{
    is_lu = false;
    work_on_lone_panels(72);
}

TEST(so_are_both_panels_of_an_lu_with_rows_exchanged_in_the_diagonal_block)
{
    is_lu = true;
    exchanged_rows = 0;
    work_on_lone_panels(36);
    assert_true(exchanged_rows > 100);
}

TEST(a_batch_of_unlike_panels_gives_the_same_bits_each_time)
{
    is_lu = false;
    work_on_batches(16, BATCH_BY_TILES);
}

TEST(so_does_a_batch_of_lu_panels)
{
    is_lu = true;
    exchanged_rows = 0;
    work_on_batches(16, BATCH_BY_TILES);
    assert_true(exchanged_rows > 100);
}

TEST(every_other_variant_of_a_batch_is_right_too)
{
    for (int variant = 1; device->batch_variants[variant]; variant++)
        for (int form = 0; form < 2; form++) {
            is_lu = form;
            grouped_products = 0;
            for (int round = 0; round < 3; round++)
                work_on_batches(2, variant);
            assert_true(grouped_products > 2);
        }
}

TEST(a_batch_takes_panels_that_are_wider_than_a_block_of_threads)
{
    static struct target t;
    type = 's';
    for (int form = 0; form < 2; form++) {
        is_lu = form;
        for (draw_target(&t, 260, 262, 0, true); t.panel.width < 260;
             draw_target(&t, 260, 262, 0, true))
            free_target(&t);
        send_target(&t);
        run_batch(&t, 1, true, BATCH_BY_TILES);
        check_result(&t, true);
        free_target(&t);
        release_all();
    }
}

TEST(a_bad_pivot_of_an_lu_is_left_on_the_diagonal_of_u)
{
    is_lu = true;
    for (int turn = 0; turn < 16; turn++) {
        struct target t;
        type = ALL_TYPES[turn % 4];
        draw_target(&t, 20, 30, 0, true);
        int bad = random_below(&random_state, t.panel.width);
        for (int i = 0; i < t.panel.width; i++) {
            t.start[i + bad * t.panel.ld] = turn / 4 % 2 ? NAN : 0;
            t.start[t.panel.height + bad + i * t.panel.ld] = 0;
        }
        send_target(&t);
        if (turn < 8)
            factor_alone(&t, 0);
        else
            run_batch(&t, 1, true, BATCH_BY_TILES);
        double complex *values = fetch_values(&t.panel);
        for (int j = 0; j <= bad; j++)
            assert_int_equal(cabs(values[t.panel.height + j * (t.panel.ld + 1)]) > 0, j < bad);
        test_free(values);
        free_target(&t);
        release_all();
    }
    is_lu = false;
}

/* Zeroes a column, and puts entry i in row 2 i. */
static void queue_assembly(const struct entries_call *call, int stream)
{
    device->ops->zero(device, stream, call->values, 2 * (size_t)call->count * type_bytes(type));
    device->panels->put_entries(device, stream, call);
}

static void check_assembly(const struct entries_call *call, int factor)
{
    int rows = 2 * (int)call->count;
    double complex *values =
        fetch_values(&(struct factor_panel){.values = call->values, .ld = rows, .width = 1});
    for (int i = 0; i < rows; i++)
        assert_true(values[i] == (i % 2 ? 0 : factor * i / 2));
    test_free(values);
}

static void write_entries(const struct entries_call *call, int factor)
{
    memset((void *)call->entries, 0, (size_t)call->count * type_bytes(type));
    for (int i = 0; i < call->count; i++) {
        union scalar value = scalar_of(type, (double[]){factor * i, 0});
        memcpy((char *)call->entries + (size_t)i * type_bytes(type), &value, type_bytes(type));
        ((int64_t *)call->places)[i] = 2 * (int64_t)i;
    }
}

TEST(entries_are_put_in_their_places_and_a_graph_does_that_again)
{
    enum { ENTRIES = 200 };
    char *pinned = device->ops->allocate(device, MEMORY_PINNED, 32 * (size_t)ENTRIES);
    struct event *done = device->ops->event_new(device, true);
    for (int turn = 0; turn < 4; turn++) {
        type = ALL_TYPES[turn];
        struct entries_call call = {type, device_allocate(32 * (size_t)ENTRIES), pinned,
                                    (int64_t *)(pinned + 16 * (size_t)ENTRIES), ENTRIES};
        write_entries(&call, 1);
        queue_assembly(&call, STREAM_SEND);
        check_assembly(&call, 1);
        if (!device->panels->replay)
            continue;
        device->panels->capture_start(device, STREAM_SEND);
        queue_assembly(&call, STREAM_SEND);
        device->ops->record(device, STREAM_SEND, done);
        struct captured_graph *graph = device->panels->capture_end(device, STREAM_SEND);
        assert_non_null(graph);
        for (int factor = 2; factor < 4; factor++) {
            write_entries(&call, factor);
            check_assembly(&call, factor - 1);
            device->panels->replay(device, STREAM_SEND, graph);
            assert_ok(device->ops->await(device, done, &error));
            write_entries(&call, -1);
            check_assembly(&call, factor);
        }
        device->panels->graph_free(device, graph);
    }
    device->ops->event_free(device, done);
    device->ops->release(device, MEMORY_PINNED, pinned);
    release_all();
}

TEST(panels_are_factored_on_several_streams_at_once)
{
    struct target targets[2 * MOST_STREAMS];
    type = 'z';
    for (int i = 0; i < COUNT(targets); i++) {
        draw_target(&targets[i], 20, 20, 0, true);
        targets[i].panel.height = targets[i].panel.width;
        send_target(&targets[i]);
    }
    for (int i = 0; i < COUNT(targets); i++)
        device->panels->potrf(device, i % MOST_STREAMS, type, &targets[i].panel);
    for (int i = 0; i < COUNT(targets); i++) {
        double complex *values = fetch_values(&targets[i].panel);
        int last = (targets[i].panel.width - 1) * (targets[i].panel.ld + 1);
        assert_near(creal(values[last]), creal(targets[i].wanted[last]), 1e-12);
        test_free(values);
        free_target(&targets[i]);
    }
    release_all();
}

TEST(the_first_bad_pivot_is_marked_and_is_no_failure)
{
    for (int turn = 0; turn < 48; turn++) {
        struct target t;
        type = ALL_TYPES[turn % 4];
        draw_target(&t, 40, 50, 0, true);
        int bad = turn % 3 ? random_below(&random_state, t.panel.width) : 0;
        t.start[bad * (t.panel.ld + 1)] = turn % 3 == 0 ? 0 : turn % 3 == 1 ? -1 : NAN;
        send_target(&t);
        if (turn < 24)
            device->panels->potrf(device, 0, type, &t.panel);
        else
            run_batch(&t, 1, true, BATCH_BY_TILES);
        double complex *values = fetch_values(&t.panel);
        for (int j = 0; j <= bad; j++)
            assert_int_equal(creal(values[j * (t.panel.ld + 1)]) > 0, j < bad);
        test_free(values);
        free_target(&t);
        release_all();
    }
}

int main(int argc, char **argv)
{
    static struct system_blas blas;
    struct device_name name;
    if (argc != 2 || device_name_parse(argv[1], &name, NULL))
        return 2;
    system_blas_find(&blas);
    if (device_open(name, &blas.blas, NULL, &device, &error)) {
        printf("no %s: %s\n", argv[1], error.message);
        return device_traits_of(name).is_gpu && !environment("ACCSPLIT_TEST_NEEDS_GPU") ? SKIPPED
                                                                                        : 1;
    }
    if (!device->panels->prepare(device, 1) || !device->panels->prepare(device, COLUMNS)) {
        device->ops->wait(device, &error);
        printf("%s is not ready for panels: %s\n", argv[1], error.message);
        return 1;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_panel_is_updated_factored_and_solved_with_the_same_bits_each_time),
        cmocka_unit_test(so_are_both_panels_of_an_lu_with_rows_exchanged_in_the_diagonal_block),
        cmocka_unit_test(a_batch_of_unlike_panels_gives_the_same_bits_each_time),
        cmocka_unit_test(so_does_a_batch_of_lu_panels),
        cmocka_unit_test(every_other_variant_of_a_batch_is_right_too),
        cmocka_unit_test(a_batch_takes_panels_that_are_wider_than_a_block_of_threads),
        cmocka_unit_test(a_bad_pivot_of_an_lu_is_left_on_the_diagonal_of_u),
        cmocka_unit_test(entries_are_put_in_their_places_and_a_graph_does_that_again),
        cmocka_unit_test(panels_are_factored_on_several_streams_at_once),
        cmocka_unit_test(the_first_bad_pivot_is_marked_and_is_no_failure),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    device->ops->close(device);
    return failed;
}
