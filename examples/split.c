/* Splits one update with this node's profile. */
#include <accsplit.h>

int main(void)
{
    accsplit_model *model;
    accsplit_error error;
    if (accsplit_open(NULL, &model, &error) ||
        accsplit_can_split(model, ACCSPLIT_RESIDENT, &error)) {
        fprintf(stderr, "%s\n", error.message);
        accsplit_close(model);
        return 1;
    }

    /* Running totals of the rows in L's blocks and the columns in U's. */
    const int32_t rows[] = {256, 512, 700, 956, 1200};
    const int32_t cols[] = {200, 456, 712, 900};
    accsplit_update update = {
        .l = {.ends = rows, .count = 5}, .u = {.ends = cols, .count = 4}, .k = 192};

    accsplit_split split;
    accsplit_status status = accsplit_split_tuned(model, &update, NULL, &split);
    if (status == ACCSPLIT_OK)
        printf("offload %d of 4 blocks, since %s: host %.3g s, accelerator %.3g s\n",
               split.acc_blocks, accsplit_reason_text(split.reason), split.cpu_seconds,
               split.acc_seconds);
    accsplit_close(model);
    return status != ACCSPLIT_OK;
}
