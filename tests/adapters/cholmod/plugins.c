/* Loads each library locally, runs the example in it, and unloads it. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *plugin = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
        int (*solve)(int, char **) = plugin ? dlsym(plugin, "solve") : NULL;
        if (!solve || solve(3, (char *[]){argv[i], "14", "1", NULL}) != 0) {
            fprintf(stderr, "%s failed\n", argv[i]);
            return 1;
        }
        dlclose(plugin);
    }
    return 0;
}
