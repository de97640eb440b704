/* Loads modules and calls them, as its arguments say in pairs:
 * local FILE, global FILE, close FILE, call FILE, and through FILE, whose `forward` later calls
 * use. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    void *through = NULL;
    for (int i = 1; i + 1 < argc; i += 2) {
        const char *step = argv[i];
        void *module =
            dlopen(argv[i + 1], RTLD_NOW | (strcmp(step, "global") ? RTLD_LOCAL : RTLD_GLOBAL));
        if (!module) {
            fprintf(stderr, "%s\n", dlerror());
            return 1;
        }
        if (strcmp(step, "through") == 0)
            through = dlsym(module, "forward");
        if (strcmp(step, "call") == 0)
            ((void (*)(void *))dlsym(module, "multiply"))(through);
        if (strcmp(step, "close") == 0)
            dlclose(module);
        if (strcmp(step, "close") == 0 || strcmp(step, "call") == 0)
            dlclose(module);
    }
    return 0;
}
