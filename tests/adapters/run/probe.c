/* Prints which of the adapters' functions it seems to have, by weak references and by dlsym. */
#include <dlfcn.h>
#include <stdio.h>

#define EACH(DO) DO(dgemm_) DO(cblas_zgemm) DO(cholmod_l_factorize) DO(pdgssvx3d) DO(scuStatUpdate)
#define DECLARE(name) extern void name(void) __attribute__((weak));
#define ENTRY(name) {#name, name},
#define PRINT_IF_BOUND(name) printf("%s", (name) ? " weak:" #name : "");

EACH(DECLARE)

/* An address in data has another kind of relocation than one in code. */
struct probe {
    const char *name;
    void (*function)(void);
} probes[] = {EACH(ENTRY)};

int main(void)
{
    printf("has");
    EACH(PRINT_IF_BOUND)
    for (size_t i = 0; i < sizeof probes / sizeof *probes; i++) {
        if (probes[i].function)
            printf(" table:%s", probes[i].name);
        if (dlsym(RTLD_DEFAULT, probes[i].name))
            printf(" dlsym:%s", probes[i].name);
    }
    printf("\n");
    return 0;
}
