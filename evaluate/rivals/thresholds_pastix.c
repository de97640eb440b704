/* PaStiX's cost model: a polynomial for each side, and the file that holds one. */
#include "evaluate/rivals/thresholds_pastix.h"

#include <errno.h>
#include <stdlib.h>

#include "base/error.h"
#include "model/call.h"

/* A peer's coefficient has one bit for each of its factors. */
enum { K = 1, M = 2, N = 4 };

const struct pastix_term pastix_terms[PEER_TERMS] = {
    {"1", 0},      {"k", K},      {"n", N},      {"m", M},
    {"mn", M | N}, {"nk", N | K}, {"mk", M | K}, {"mnk", M | N | K}};

accsplit_status pastix_fit(const accsplit_model *model, const struct samples *samples,
                           bool on_device, struct peers *fitted, accsplit_error *error)
{
    enum kernel kernel = kernel_stand_in(model, on_device ? ACC_GEMM : CPU_BLOCK_GEMM);
    TRY(model_require(model, &kernel, 1, error));
    size_t count = 0;
    struct datum *data = kernel_data(samples, kernel, model->type, &count);
    if (!data)
        return FAIL_NO_MEMORY(error);
    /* Where only the whole team was timed, one core has its part of that rate. */
    for (size_t i = 0; kernel == CPU_GEMM && i < count; i++)
        data[i].seconds *= model->threads;
    peers_fit(fitted, kernel, data, count);
    free(data);
    for (int term = 0; term < PEER_TERMS; term++)
        if (!isfinite(fitted->coefficients[term]))
            return FAIL(error, ACCSPLIT_NO_KERNEL,
                        "the %s samples of type %c are too few to fit PaStiX's polynomial; "
                        "calibrate, or import more",
                        kernel_name(kernel), model->type);
    return ACCSPLIT_OK;
}

accsplit_status pastix_write(FILE *stream, const accsplit_model *model,
                             const struct samples *samples, bool on_device, accsplit_error *error)
{
    struct peers fitted;
    TRY(pastix_fit(model, samples, on_device, &fitted, error));
    int type = type_index(model->type);
    fprintf(stream, "# For PASTIX_MODELS_%s. Times are seconds.\naccsplit: %s\n%d;" PASTIX_GEMM,
            on_device ? "GPU" : "CPU", on_device ? "the accelerator" : "one host core", type);
    for (int term = 0; term < PEER_TERMS; term++)
        fprintf(stream, ";%.9e", fitted.coefficients[pastix_terms[term].place]);
    /* PaStiX prices a kernel that its file leaves out at more than a century. */
    double call = larger(fitted.coefficients[0], 0);
    double product = larger(fitted.coefficients[M | N | K], 0);
    fprintf(stream,
            "\n# These two are not measured: they are their flops at the GEMM's rate.\n"
            "%d;trsmblok2d;%.9e;0;0;0;0;%.9e\n%d;potrf;%.9e;0;0;%.9e\n",
            type, call, product / 2, type, call, product / 6);
    if (fflush(stream) || ferror(stream))
        return FAIL(error, ACCSPLIT_IO, "cannot write the output: %s", strerror(errno));
    return ACCSPLIT_OK;
}
