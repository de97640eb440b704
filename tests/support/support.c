/* What the tests share. */
#include "tests/support/support.h"

#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

#include "calibrate/calibrate.h"

accsplit_error error;

static char scratch[PATH_MAX];

int scratch_enter(void **state)
{
    (void)state;
    static const char *const variables[] = {"ACCSPLIT_DB",
                                            "ACCSPLIT_PROFILE",
                                            "ACCSPLIT_TYPE",
                                            "ACCSPLIT_NODE_ROOT",
                                            "OMP_NUM_THREADS",
                                            "XDG_DATA_HOME",
                                            "FIXED_PARTITION",
                                            "CPU_ACC_WORK_PARTITION",
                                            "ACC_ASYNC_COST",
                                            "SUPERLU_MAX_BUFFER_SIZE",
                                            "MAX_BUFFER_SIZE",
                                            "CPU_BANDWIDTH",
                                            "CPU_DGEMM_PERF_TABLE",
                                            "ACC_DGEMM_PERF_TABLE",
                                            "ACC_SCATTER_PERF_TABLE",
                                            "ACC_PCI_BW_TABLE",
                                            "ACC_SCATTER_BW_TABLE"};
    for (int i = 0; i < COUNT(variables); i++)
        unsetenv(variables[i]);
    TEXT_SET(scratch, "%s/accsplit-test-XXXXXX",
             environment("TMPDIR") ? environment("TMPDIR") : "/tmp");
    return !mkdtemp(scratch) || chdir(scratch) || setenv("HOME", scratch, 1) ||
           setenv("ACCSPLIT_SITE_DB", "site.db", 1);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

int scratch_leave(void **state)
{
    (void)state;
    return chdir("/") || nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void write_file(const char *path, const char *text)
{
    char folder[PATH_MAX];
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        TEXT_SET(folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0777);
    }
    FILE *file = fopen(path, "w");
    require(file, "cannot create %s", path);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

char *read_file(const char *path, size_t *bytes)
{
    struct stat facts;
    FILE *file = fopen(path, "r");
    require(file && fstat(fileno(file), &facts) == 0, "cannot read %s", path);
    char *text = calloc((size_t)facts.st_size + 1, 1);
    require(text, "out of memory");
    *bytes = fread(text, 1, (size_t)facts.st_size, file);
    fclose(file);
    return text;
}

void add_exact_samples(struct samples *samples, const struct simulation *costs, char type, int each)
{
    static const enum kernel kernels[] = {
        CPU_GEMM, CPU_BLOCK_GEMM, CPU_SCATTER, CPU_WAKE, ACC_GEMM, ACC_SCATTER, H2D, D2H, ACC_SYNC};
    uint64_t random = 7;
    for (int i = 0; i < each * COUNT(kernels); i++) {
        enum kernel kernel = kernels[i % COUNT(kernels)];
        int most = kernel_is_per_block(kernel) ? 512 : 8192;
        struct sample sample = {.kernel = kernel,
                                .type = type,
                                .threads = costs->threads,
                                .shape = {.m = random_size(&random, 1, most),
                                          .n = random_size(&random, 1, most),
                                          .k = random_size(&random, 1, 512),
                                          .block = random_size(&random, 1, 256),
                                          .bytes = random_size(&random, 8, 1 << 28)}};
        sample.seconds = simulated_sample_seconds(costs, &sample);
        if (costs->acc_gflops > 0 || !kernel_is_on_device(kernel))
            assert_ok(samples_add(samples, &sample, &error));
    }
}

accsplit_model *calibrated_model(struct simulation *costs, double budget, struct samples *kept)
{
    struct samples samples = {0};
    struct machine *machine = simulated_machine(costs);
    struct calibration calibration = {
        .types = "d", .started = machine_now(machine), .budget_seconds = budget, .seed = 1};
    accsplit_model *model;
    costs->evens_blocks = !costs->merges;
    assert_ok(calibrate(machine, &calibration, &samples, &error));
    costs->evens_blocks = false;
    for (struct sample *s = samples.items; !costs->merges && s < samples.items + samples.count; s++)
        if (sample_is_merged(s))
            memset(s->variant, 0, sizeof s->variant);
    assert_ok(model_fit(&samples, 'd', true, &model, &error));
    if (kept)
        *kept = samples;
    else
        samples_free(&samples);
    return model;
}

void publish_for_this_node(const char *path, const char *name, const char *device, int threads)
{
    publish_from_source(path, name, device, threads, "");
}

void publish_from_source(const char *path, const char *name, const char *device, int threads,
                         const char *source)
{
    struct simulation costs = fast_link;
    struct samples samples = {0};
    struct publication publication = {.samples = &samples};
    struct profile *profile = &publication.profile;
    struct node node;
    node_identify(node_root(), &node);
    costs.threads = threads;
    if (strcmp(device, "none") == 0) {
        costs.acc_gflops = 0;
        TEXT_SET(profile->no_device, "the test has none");
    }
    add_exact_samples(&samples, &costs, 'd', 40);
    add_exact_samples(&samples, &costs, 's', 10);
    TEXT_SET(profile->name, "%s", name);
    TEXT_SET(profile->device, "%s", device);
    TEXT_SET(profile->source, "%s", source);
    if (strcmp(device, IMPORTED) != 0)
        TEXT_SET(profile->hardware_key, "%s", node.key);
    assert_ok(profile_publish(path, &publication, &error));
    samples_free(&samples);
}

void random_update(uint64_t *random, int widest, struct random_update *drawn)
{
    accsplit_blocks *axes[] = {&drawn->update.l, &drawn->update.u};
    for (int axis = 0; axis < 2; axis++) {
        int most = random_size(random, 1 + widest / 4, widest);
        *axes[axis] =
            (accsplit_blocks){drawn->ends[axis], random_size(random, 1, MOST_RANDOM_BLOCKS), 0};
        for (int i = 0, total = 0; i < axes[axis]->count; i++)
            drawn->ends[axis][i] = total += random_size(random, 1 + most / 32, most);
    }
    drawn->update.k = random_size(random, 1, 256);
}

void random_updates(uint64_t *random, int count, struct random_update *drawn,
                    accsplit_update *updates)
{
    for (int i = 0; i < count; i++) {
        random_update(random, i % 4 ? 16 : 256, &drawn[i]);
        updates[i] = drawn[i].update;
    }
}
