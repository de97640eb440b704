/* Writes the man page and the bash completion to the two files that it is given. */
#include "tools/manual/manual.h"

int main(int argc, char **argv)
{
    void (*const writers[])(FILE *) = {write_man_page, write_completion};
    if (argc != 1 + COUNT(writers)) {
        print_notice("give the files for the man page and for the completion");
        return EXIT_USAGE;
    }
    for (int i = 0; i < COUNT(writers); i++) {
        FILE *out = fopen(argv[1 + i], "w");
        if (out)
            writers[i](out);
        if (!out || fclose(out) != 0) {
            print_notice("cannot write %s: %m", argv[1 + i]);
            return EXIT_FAILED;
        }
    }
    return EXIT_DONE;
}
