/* Calls the stand-in's driver, and exits with what it says of its arguments. */
#include <superlu_defs.h>

void pdgssvx3d(long, long, long, long, long, long, long, long, long, long, SuperLUStat_t *, int *);

int main(void)
{
    double times[NPHASES] = {0};
    SuperLUStat_t stat = {.utime = times};
    int info = 1;
    pdgssvx3d(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, &stat, &info);
    return info;
}
