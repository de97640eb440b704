#!/usr/bin/env bash
# A solver that runs in a locale with a decimal comma gets the same answers, and records the same CSV.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
localedef -i de_DE -f ISO-8859-1 ./de_DE 2>/dev/null || { echo "skipped: no locale sources" && exit 77; }
lib=$(dirname "$(find "$BUILD"/lib* -name libaccsplit.so | head -n 1)")
ok accsplit import "$data/h200.csv"
printf '1000,1.5\n100000000,12.5\n' >link.txt

cat >solver.c <<'END'
#include <accsplit.h>
#include <accsplit/acc_aux.h>
#include <locale.h>
int main(void)
{
    Ublock_info_t u[] = {{.full_u_cols = 300}, {.full_u_cols = 600}, {.full_u_cols = 900}};
    setlocale(LC_ALL, "");
    fprintf(stderr, "%.1f\n", 0.5);
    LookUpTableInit(0);
    printf("%d %.0f %.0f\n", fixed_cpu_acc_partition(u, 3, 900, 256), 1e9 * get_acc_async_cost(),
           1e9 * (acc_data_send_time(5000000) + estimate_cpu_time(900, 900, 9)));
    return accsplit_record_kernel(stdout, "h2d", 0, 0, &(accsplit_shape){.bytes = 8}, 1.5e-6, NULL);
}
END
ok "${CC:-cc}" -I"$SOURCE/include" solver.c -L"$lib" -laccsplit -laccsplit_superlu -Wl,-rpath,"$lib" -o solver
export FIXED_PARTITION=1 CPU_ACC_WORK_PARTITION=0.25 ACC_ASYNC_COST=0.000002 ACC_PCI_BW_TABLE=link.txt
ok env LC_ALL=C ./solver
has out '^2 2000 '
cp out expected
ok env LOCPATH="$PWD" LC_ALL=de_DE ./solver
has err '^0,5$'
cmp out expected
