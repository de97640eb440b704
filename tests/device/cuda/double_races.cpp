/* The double's check for races between streams. */
#include <algorithm>
#include <deque>

#include "tests/device/cuda/double_parts.h"

namespace fake
{
namespace
{

struct Past {
    Place place;
    Footprint footprint;
};

/* For each stream, in its order. */
std::vector<std::deque<Past>> &past()
{
    static auto *const kept = new std::vector<std::deque<Past>>;
    return *kept;
}

void sort(std::vector<Range> &ranges)
{
    std::sort(ranges.begin(), ranges.end(), [](Range a, Range b) { return a.first < b.first; });
}

/* The first byte that two sorted lists share, or 0. */
uintptr_t shared_byte(const std::vector<Range> &some, const std::vector<Range> &others)
{
    auto a = some.begin();
    auto b = others.begin();
    while (a != some.end() && b != others.end()) {
        if (a->end <= b->first)
            ++a;
        else if (b->end <= a->first)
            ++b;
        else
            return std::max(a->first, b->first);
    }
    return 0;
}

void compare(const Past &earlier, const Past &later)
{
    for (int kinds = 1; kinds < 4; kinds++) {
        const bool wrote = kinds & 1;
        const bool writes = kinds & 2;
        const uintptr_t byte =
            shared_byte(wrote ? earlier.footprint.writes : earlier.footprint.reads,
                        writes ? later.footprint.writes : later.footprint.reads);
        if (byte)
            stop("a race between streams: %s on stream %zu %s %#zx, and %s on stream %zu %s it",
                 earlier.place.name, earlier.place.stream, wrote ? "writes" : "reads", byte,
                 later.place.name, later.place.stream, writes ? "writes" : "reads");
    }
}

} // namespace

void check_races(const Place &place, const Clock &clock, Footprint footprint)
{
    if (footprint.reads.empty() && footprint.writes.empty())
        return;
    sort(footprint.reads);
    sort(footprint.writes);
    Past now = {place, std::move(footprint)};
    for (const auto &stream : past())
        for (auto other = stream.rbegin(); other != stream.rend() && !other->place.before(clock);
             ++other)
            compare(*other, now);
    past().resize(std::max(past().size(), place.stream + 1));
    past()[place.stream].push_back(std::move(now));
}

void forget_work(const std::function<bool(const Place &)> &is_settled)
{
    for (auto &stream : past())
        while (!stream.empty() && is_settled(stream.front().place))
            stream.pop_front();
}

} // namespace fake
