/* What one instance's loops all need; see vector_instances.h. */

typedef REAL VECTOR __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(REAL)), may_alias));

/* These two move the first `count` lanes. The others are loaded as zeros. */
INLINED VECTOR NAME(load_part)(const REAL *from, int count)
{
#if VECTOR_BYTES == 64
    const unsigned mask = (1U << count) - 1;
    return sizeof(REAL) == 4 ? (VECTOR)_mm512_maskz_loadu_ps((__mmask16)mask, from)
                             : (VECTOR)_mm512_maskz_loadu_pd((__mmask8)mask, from);
#else
    if (count == LANES)
        return *(const VECTOR *)from;
    VECTOR part = {0};
    UNROLLED (i, LANES - 1)
        part[i] = i < count ? from[i] : 0;
    return part;
#endif
}

INLINED void NAME(store_part)(REAL *to, VECTOR part, int count)
{
#if VECTOR_BYTES == 64
    const unsigned mask = (1U << count) - 1;
    if (sizeof(REAL) == 4)
        _mm512_mask_storeu_ps(to, (__mmask16)mask, (__m512)part);
    else
        _mm512_mask_storeu_pd(to, (__mmask8)mask, (__m512d)part);
#else
    if (count == LANES) {
        *(VECTOR *)to = part;
        return;
    }
    UNROLLED (i, LANES - 1)
        if (i < count)
            to[i] = part[i];
#endif
}

/* Each complex entry, times i. */
INLINED VECTOR NAME(times_i)(VECTOR entries)
{
    VECTOR turned = entries;
    UNROLLED (i, LANES)
        turned[i] = i % 2 ? entries[i - 1] : -entries[i + 1];
    return turned;
}

/* 1 / entry, without squaring a part, which could overflow. */
INLINED void NAME(invert)(const REAL *entry, REAL inverse[2])
{
    const REAL re = entry[0];
    const REAL im = WIDTH == 2 ? entry[WIDTH - 1] : 0;
    if (im == 0) {
        inverse[0] = 1 / re;
        inverse[1] = 0;
    } else if (fabs((double)re) >= fabs((double)im)) {
        inverse[0] = 1 / (re + im * (im / re));
        inverse[1] = -inverse[0] * (im / re);
    } else {
        inverse[1] = -1 / (im + re * (re / im));
        inverse[0] = -inverse[1] * (re / im);
    }
}
