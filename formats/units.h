/* Numbers as people read them: 42 µs, 315 MB, 4.9%, 1.9×. */
#ifndef FORMATS_UNITS_H
#define FORMATS_UNITS_H

/* Returned by value, so that several can be arguments of one printf. */
struct words {
    char text[32];
};

struct words seconds_in_words(double seconds);
struct words bytes_in_words(double bytes);
struct words share_in_words(double share);
struct words ratio_in_words(double ratio);

#endif
