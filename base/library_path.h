/* Which loaded library holds an address. dladdr also reads all its symbols, which for MKL takes
 * milliseconds. */
#ifndef BASE_LIBRARY_PATH_H
#define BASE_LIBRARY_PATH_H

/* The dynamic linker's own string, so it is the same pointer for the same library. It is empty for
 * the program, and NULL outside the libraries of the caller's namespace. */
const char *library_path_at(const void *address);

#endif
