/* The double's streams and events, and the order in which their work runs. */
#include <algorithm>
#include <chrono>
#include <deque>
#include <memory>
#include <set>

#include "tests/device/cuda/double_parts.h"

using namespace fake;

namespace
{

struct Work {
    Place place;
    Clock clock;
    Footprint footprint;
    std::function<void(Footprint &)> run;
};

/* One recording of an event. Recording again leaves those who wait for this one as they were. */
struct Mark {
    Clock clock;
    std::chrono::steady_clock::time_point time;
};

} // namespace

struct CUstream_st {
    size_t number;
    int device;
    bool exists;
    Clock clock;
    std::deque<Work> work;
};

struct CUevent_st {
    int device;
    bool times;
    std::shared_ptr<Mark> mark;
};

namespace
{

/* Never destroyed, since a library may close its device as the process ends. */
struct Order {
    std::deque<CUstream_st> streams;
    std::set<cudaEvent_t> events;
    Clock done, host;
};

Order &order()
{
    static auto *const kept = new Order;
    return *kept;
}

bool is_done(const Clock &clock, size_t but = SIZE_MAX)
{
    for (size_t i = 0; i < clock.counts.size(); i++)
        if (i != but && order().done[i] < clock[i])
            return false;
    return true;
}

void run_one()
{
    std::vector<cudaStream_t> ready;
    for (auto &stream : order().streams)
        if (!stream.work.empty() && is_done(stream.work.front().clock, stream.number))
            ready.push_back(&stream);
    cudaStream_t stream = ready.at(draw(ready.size()));
    Work work = std::move(stream->work.front());
    stream->work.pop_front();
    for (const auto *ranges : {&work.footprint.reads, &work.footprint.writes})
        for (const Range range : *ranges)
            open_memory(range);
    work.run(work.footprint);
    check_races(work.place, work.clock, std::move(work.footprint));
    order().done.raise(stream->number, work.place.count);
}

bool is_settled(const Place &place)
{
    const auto &streams = order().streams;
    return place.before(order().host) &&
           std::all_of(streams.begin(), streams.end(), [&](const CUstream_st &stream) {
               return stream.work.empty() || place.before(stream.work.front().clock);
           });
}

void check_not_held(const Call &call, const Clock &clock)
{
    if (cuda_double.held && !is_done(clock))
        stop("%s waits for work that is held back", call.name);
}

void wait(const Call &call, const Clock &clock)
{
    check_not_capturing(call);
    check_not_held(call, clock);
    while (!is_done(clock))
        run_one();
    order().host.merge(clock);
    forget_work(is_settled);
}

cudaError_t query(const Call &call, const Clock &clock)
{
    if (call.fails)
        return call.result();
    check_not_capturing(call);
    if (!is_done(clock) && (cuda_double.held || draw(2)))
        return cudaErrorNotReady;
    wait(call, clock);
    return cudaSuccess;
}

Clock clock_of(const Call &call, cudaEvent_t event)
{
    if (!order().events.count(event))
        stop("%s uses an event that was destroyed", call.name);
    call.needs(event->device, "an event");
    return event->mark ? event->mark->clock : Clock();
}

void append(cudaStream_t stream, const char *name, Footprint footprint,
            std::function<void(Footprint &)> run)
{
    stream->clock.merge(order().host);
    const Place place = {name, stream->number, stream->clock[stream->number] + 1};
    stream->clock.raise(place.stream, place.count);
    claim_pinned(place, footprint);
    stream->work.push_back({place, stream->clock, std::move(footprint), std::move(run)});
}

/* An event that is not external only links a graph's own nodes. Outside a capture, CUDA refuses
 * one that is. */
bool is_valid_flag(const Call &call, cudaStream_t stream, bool is_external)
{
    if (is_captured(stream) && !is_external)
        stop("%s is captured with an event that is not external", call.name);
    return is_captured(stream) == is_external;
}

} // namespace

namespace fake
{

void Clock::raise(size_t stream, long count)
{
    counts.resize(std::max(counts.size(), stream + 1));
    counts[stream] = std::max(counts[stream], count);
}

void Clock::merge(const Clock &other)
{
    for (size_t i = 0; i < other.counts.size(); i++)
        raise(i, other[i]);
}

const Clock &host_clock()
{
    return order().host;
}

void check_stream(const Call &call, cudaStream_t stream)
{
    if (!stream)
        stop("%s uses the default stream", call.name);
    if (!stream->exists)
        stop("%s uses a stream that was destroyed", call.name);
    call.needs(stream->device, "a stream");
}

void queue(const Call &call, cudaStream_t stream, Footprint footprint,
           std::function<void(Footprint &)> run)
{
    enqueue(call, stream,
            [name = call.name, known = std::move(footprint), work = std::move(run)](
                const Call &, cudaStream_t on) { append(on, name, known, work); });
}

void may_wait(const Call &call, cudaStream_t stream)
{
    check_stream(call, stream);
    check_not_capturing(call);
    check_not_held(call, stream->clock);
}

void wait_for_stream(const Call &call, cudaStream_t stream)
{
    check_stream(call, stream);
    wait(call, stream->clock);
}

void wait_for_device(const Call &call, int device)
{
    for (const auto &stream : order().streams)
        if (stream.device == device)
            wait(call, stream.clock);
}

} // namespace fake

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned int flags)
{
    const Call call(__func__);
    if (flags != cudaStreamNonBlocking)
        stop("a stream would wait for the program's own default stream");
    if (call.fails)
        return call.result();
    auto &streams = order().streams;
    auto spare = std::find_if(streams.begin(), streams.end(), [](const CUstream_st &stream) {
        return !stream.exists && stream.clock[stream.number] <= order().host[stream.number];
    });
    const size_t number = spare - streams.begin();
    *pStream = spare == streams.end() ? &streams.emplace_back() : &*spare;
    **pStream = {number, current_device(), true, order().host, {}};
    cuda_double.live_objects++;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *leastPriority, int *greatestPriority)
{
    *leastPriority = 0;
    *greatestPriority = -5;
    return Call(__func__).result();
}

/* A priority promises no order. */
cudaError_t cudaStreamCreateWithPriority(cudaStream_t *pStream, unsigned int flags,
                                         int /*priority*/)
{
    return cudaStreamCreateWithFlags(pStream, flags);
}

/* As in CUDA, this does not wait, and the stream's work still runs. */
cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    const Call call(__func__);
    check_stream(call, stream);
    stream->exists = false;
    cuda_double.live_objects--;
    return call.result();
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    const Call call(__func__);
    if (stream)
        wait_for_stream(call, stream);
    return call.result();
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    const Call call(__func__);
    check_stream(call, stream);
    return query(call, stream->clock);
}

cudaError_t cudaDeviceSynchronize()
{
    const Call call(__func__);
    wait_for_device(call, current_device());
    return call.result();
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned int flags)
{
    const Call call(__func__);
    if (call.fails)
        return call.result();
    *event = new CUevent_st{current_device(), !(flags & cudaEventDisableTiming), nullptr};
    order().events.insert(*event);
    cuda_double.live_objects++;
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    const Call call(__func__);
    call.needs(event->device, "an event");
    order().events.erase(event);
    delete event;
    cuda_double.live_objects--;
    return call.result();
}

/* In a graph, both of these take effect when it is launched, and not when it runs. */
cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned int flags)
{
    const Call call(__func__);
    if (call.fails || !is_valid_flag(call, stream, flags == cudaEventRecordExternal))
        return call.result(cudaErrorIllegalState);
    enqueue(call, stream, [event](const Call &now, cudaStream_t on) {
        clock_of(now, event);
        auto mark = event->mark = std::make_shared<Mark>();
        append(on, now.name, {},
               [mark](Footprint &) { mark->time = std::chrono::steady_clock::now(); });
        mark->clock = on->clock;
    });
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned int flags)
{
    const Call call(__func__);
    if (call.fails || !is_valid_flag(call, stream, flags == cudaEventWaitExternal))
        return call.result(cudaErrorIllegalState);
    enqueue(call, stream,
            [event](const Call &now, cudaStream_t on) { on->clock.merge(clock_of(now, event)); });
    return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    const Call call(__func__);
    return query(call, clock_of(call, event));
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    const Call call(__func__);
    wait(call, clock_of(call, event));
    return call.result();
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end)
{
    const Call call(__func__);
    if (!start->mark || !end->mark || !start->times || !end->times)
        return cudaErrorInvalidResourceHandle;
    if (!is_done(clock_of(call, start)) || !is_done(clock_of(call, end)))
        return cudaErrorNotReady;
    *ms = std::chrono::duration<float, std::milli>(end->mark->time - start->mark->time).count();
    return call.result();
}
