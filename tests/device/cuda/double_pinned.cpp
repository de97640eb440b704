/* The double's check of the host's own accesses, by protecting the pages that queued work uses.
 *
 * A page may also hold bytes that the host is free to touch. On x86-64 it is then opened for one
 * instruction. Elsewhere, and after many such steps, it stays open until the next call: a write is
 * then found by what it changed, and only a read can pass unseen. */
#include <algorithm>
#include <csignal>
#include <cstring>
#include <map>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "tests/device/cuda/double_parts.h"

namespace fake
{
namespace
{

constexpr int OPEN = PROT_READ | PROT_WRITE;
constexpr int MOST_STEPS = 16;

struct Claim {
    Place place;
    Range range;
    bool writes;
};

struct Guard {
    std::vector<Claim> claims;
    std::map<uintptr_t, int> protections;             /* of each page that is not open */
    std::map<uintptr_t, std::vector<char>> snapshots; /* of each page opened for the host */
    int steps;
    bool stale;
    struct sigaction earlier;
};

Guard &guard()
{
    static auto *const kept = new Guard();
    return *kept;
}

Range pages_of(Range range)
{
    const uintptr_t page = getpagesize();
    return {range.first / page * page, (range.end + page - 1) / page * page};
}

const char *bytes_at(uintptr_t address)
{
    return reinterpret_cast<const char *>(address); // NOLINT(performance-no-int-to-ptr)
}

[[noreturn]] void report(const Claim &claim, const char *verb, uintptr_t address)
{
    stop("a race with the host: it %s %#zx without a wait for %s on stream %zu, which %s it", verb,
         address, claim.place.name, claim.place.stream, claim.writes ? "writes" : "reads");
}

/* Changes the pages' protections to these, a run of like pages at a time. */
void set_protections(const std::map<uintptr_t, int> &changes)
{
    for (auto next = changes.begin(); next != changes.end();) {
        Range run = {next->first, next->first};
        const int protection = next->second;
        for (; next != changes.end() && next->first == run.end && next->second == protection;
             ++next) {
            run.end += getpagesize();
            if (protection == OPEN)
                guard().protections.erase(next->first);
            else
                guard().protections[next->first] = protection;
        }
        protect(run, protection);
    }
}

void want(std::map<uintptr_t, int> &wanted, const Claim &claim)
{
    const Range pages = pages_of(claim.range);
    for (uintptr_t page = pages.first; page < pages.end; page += getpagesize())
        wanted.emplace(page, OPEN).first->second &= claim.writes ? PROT_NONE : PROT_READ;
}

#ifdef __x86_64__
constexpr greg_t TRAP_FLAG = 0x100;

void on_step(int /*signal*/, siginfo_t * /*facts*/, void *context)
{
    static_cast<ucontext_t *>(context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
    const std::lock_guard<std::recursive_mutex> locked(lock);
    const int steps = guard().steps;
    check_pinned();
    guard_pinned();
    guard().steps = steps;
}

void step(void *context)
{
    struct sigaction action = {};
    action.sa_sigaction = on_step;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGTRAP, &action, nullptr);
    static_cast<ucontext_t *>(context)->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
}

bool is_known_write(void *context)
{
    return static_cast<ucontext_t *>(context)->uc_mcontext.gregs[REG_ERR] & 2;
}
#else
void step(void * /*context*/)
{
}

bool is_known_write(void * /*context*/)
{
    return false;
}
#endif

void on_fault(int /*signal*/, siginfo_t *facts, void *context)
{
    const std::lock_guard<std::recursive_mutex> locked(lock);
    const Range byte = range_of(facts->si_addr, 1);
    const Range page = pages_of(byte);
    const Allocation *found = allocation_at(byte.first);
    const auto guarded = guard().protections.find(page.first);
    if (found && found->device != PINNED)
        stop("the host touches device memory at %#zx", byte.first);
    if (guarded == guard().protections.end()) {
        /* Another thread has opened the page, or the fault is none of the double's. */
        if (!found)
            sigaction(SIGSEGV, &guard().earlier, nullptr);
        return;
    }
    const bool writes = is_known_write(context);
    for (const Claim &claim : guard().claims)
        if (claim.range.first <= byte.first && byte.first < claim.range.end &&
            (claim.writes || writes))
            report(claim, writes ? "writes" : "touches", byte.first);
    open_pinned(byte);
    guard().snapshots[page.first].assign(bytes_at(page.first), bytes_at(page.end));
    if (guard().steps++ < MOST_STEPS)
        step(context);
}

/* Again for every call, since cmocka sets its own handler around each test. */
void catch_faults()
{
    struct sigaction action = {};
    struct sigaction earlier = {};
    action.sa_sigaction = on_fault;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &action, &earlier);
    if (earlier.sa_sigaction != on_fault)
        guard().earlier = earlier;
}

} // namespace

void claim_pinned(const Place &place, const Footprint &footprint)
{
    for (const bool writes : {false, true})
        for (const Range range : writes ? footprint.writes : footprint.reads)
            if (!allocation_at(range.first)) {
                stop("a graph uses memory that has been freed");
            } else if (allocation_at(range.first)->device == PINNED) {
                guard().claims.push_back({place, range, writes});
                guard().stale = true;
            }
}

void open_pinned(Range range)
{
    const Range pages = pages_of(range);
    std::map<uintptr_t, int> changes;
    for (auto page = guard().protections.lower_bound(pages.first);
         page != guard().protections.end() && page->first < pages.end; ++page)
        changes[page->first] = OPEN;
    set_protections(changes);
    guard().stale |= !changes.empty();
}

void check_pinned()
{
    for (const auto &[page, kept] : guard().snapshots)
        for (const Claim &claim : guard().claims) {
            const uintptr_t first = std::max(claim.range.first, page);
            const uintptr_t end = std::min(claim.range.end, page + kept.size());
            if (first < end && memcmp(bytes_at(first), &kept[first - page], end - first) != 0)
                report(claim, "writes at or after", first);
        }
    guard().snapshots.clear();
    guard().steps = 0;
}

void guard_pinned()
{
    auto &claims = guard().claims;
    auto over = std::remove_if(claims.begin(), claims.end(),
                               [](const Claim &claim) { return claim.place.before(host_clock()); });
    catch_faults();
    if (over == claims.end() && !guard().stale)
        return;
    claims.erase(over, claims.end());
    std::map<uintptr_t, int> wanted;
    for (const Claim &claim : claims)
        want(wanted, claim);
    for (const auto &[page, protection] : guard().protections) {
        auto entry = wanted.emplace(page, OPEN).first;
        if (entry->second == protection)
            wanted.erase(entry);
    }
    set_protections(wanted);
    guard().stale = false;
}

} // namespace fake
