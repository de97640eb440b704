/* The solvers that no adapter reaches, known by their libraries' names, for the summary. */
#ifndef ADAPTERS_RUN_OTHER_SOLVERS_H
#define ADAPTERS_RUN_OTHER_SOLVERS_H

struct other_solver {
    const char *name;
    const char *files;  /* a pattern for fnmatch */
    const char *remedy; /* or why there is none; NULL if there is no more to say */
};

/* It ends with an empty one. A set of them has a bit for each. */
extern const struct other_solver other_solvers[];

unsigned other_solvers_loaded(void);

/* The one that holds an address, if any. A repeat for the same library is quick. */
unsigned other_solvers_at(const void *address);

#endif
