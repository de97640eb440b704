/* One thread's share of a memory pass, for one element type. The includer defines NAME, WORD, LANES
 * (words in an element) and SUM (wide enough for the words of four tiles). */

/* Four runs side by side keep more loads in flight than one does. */
static uint64_t NAME(add_up)(const struct share *share)
{
    const WORD *from = (const WORD *)share->from + share->first * LANES;
    const uint64_t quarter = (share->end - share->first) * LANES / 4;
    uint64_t total = 0;
    for (uint64_t first = 0; first < quarter; first += TILE) {
        const uint64_t stop = first + TILE < quarter ? first + TILE : quarter;
        SUM sum = 0;
        for (uint64_t i = first; i < stop; i++)
            sum += (SUM)from[i] + from[i + quarter] + from[i + 2 * quarter] + from[i + 3 * quarter];
        total += sum;
    }
    return total;
}

static uint64_t NAME(in_order)(const struct share *share)
{
    WORD *restrict to = share->to;
    const WORD *restrict from = share->from;
    const uint64_t first = share->first * LANES;
    const uint64_t end = share->end * LANES;
    WORD next = (WORD)(share->seed + first);
    uint64_t wrong = 0;
    if (share->action == ACTION_READ)
        return NAME(add_up)(share);
    if (share->action == ACTION_WRITE)
        for (uint64_t i = first; i < end; i++)
            to[i] = next++;
    else if (share->action == ACTION_COPY)
        for (uint64_t i = first; i < end; i++)
            to[i] = from[i];
    else
        for (uint64_t i = first; i < end; i++)
            wrong += from[i] != next++;
    return wrong;
}

static uint64_t NAME(by_stride)(const struct share *share)
{
    WORD *restrict to = share->to;
    const WORD *restrict from = share->from;
    const struct share s = *share; /* a store of bytes could otherwise change it */
    const uint64_t step = s.stride % s.elements;
    uint64_t at = (uint64_t)((unsigned __int128)s.first * step % s.elements);
    uint64_t sum = 0;
    for (uint64_t visit = s.first; visit < s.end; visit++) {
        for (uint64_t lane = 0; lane < LANES; lane++) {
            const uint64_t i = at * LANES + lane;
            if (s.action == ACTION_READ)
                sum += from[i];
            else
                to[i] = s.action == ACTION_COPY ? from[i] : (WORD)(s.seed + i);
        }
        at += step;
        at -= at >= s.elements ? s.elements : 0;
    }
    return sum;
}

#undef NAME
#undef WORD
#undef LANES
#undef SUM
