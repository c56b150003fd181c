// Streams and events. A stream has a thread for as long as it has work.

#include <thread>

#include "harness/mock/driver.hpp"

namespace lockstep::mock {
namespace {

using Clock = std::chrono::steady_clock;

Mark end_of(const std::shared_ptr<Stream>& stream) { return {stream, stream->done + stream->queue.size()}; }

bool is_past(const Mark& mark) { return mark.stream == nullptr || mark.stream->done >= mark.count; }

std::shared_ptr<Stream> stream_at(Driver& driver, CUstream handle) {
  const bool is_default = handle == nullptr || handle == CU_STREAM_LEGACY;
  auto stream = find(driver.streams, is_default ? current_context(driver)->default_stream : handle);
  require(!stream->is_destroyed, CUDA_ERROR_INVALID_HANDLE);
  return stream;
}

// What new work on a stream must follow. The default stream and the blocking ones wait for each other.
std::vector<Mark> work_before(Driver& driver, const std::shared_ptr<Stream>& stream) {
  const auto& default_stream = driver.streams.at(stream->context->default_stream);
  std::vector<Mark> marks;
  for (const auto& [handle, other] : driver.streams) {
    const bool is_tied = stream->is_blocking && other->is_blocking && other->context == stream->context &&
                         (stream == default_stream || other == default_stream);
    if (other == stream || is_tied) marks.push_back(end_of(other));
  }
  return marks;
}

void work_through(Driver& driver, const std::shared_ptr<Stream>& stream) {
  const std::scoped_lock lock(driver.mutex);
  for (; !stream->queue.empty(); driver.progress.notify_all()) {
    const Stream::Work& work = stream->queue.front();
    for (const Mark& mark : work.after) driver.wait_for(mark);
    if (CUresult& sticky = stream->context->sticky; sticky == CUDA_SUCCESS) {
      if (const CUresult code = result_of(work.run); code != CUDA_SUCCESS) sticky = code;
    }
    stream->queue.pop_front();
    ++stream->done;
  }
}

void wait_for_stream(Driver& driver, CUstream handle) {
  for (const Mark& mark : work_before(driver, stream_at(driver, handle))) driver.wait_for(mark);
}

}  // namespace

Mark enqueue(Driver& driver, CUstream handle, std::function<void()> run, std::vector<Mark> after) {
  const auto stream = stream_at(driver, handle);
  for (const Mark& mark : work_before(driver, stream)) after.push_back(mark);
  if (stream->queue.empty()) std::thread([&driver, stream] { work_through(driver, stream); }).detach();
  stream->queue.push_back({std::move(after), std::move(run)});
  return end_of(stream);
}

void run_now(Driver& driver, const std::function<void()>& run) {
  wait_for_stream(driver, nullptr);
  run();
}

void drain(Driver& driver, const std::shared_ptr<Context>& context) {
  std::vector<Mark> marks;
  for (const auto& [handle, stream] : driver.streams) {
    if (stream->context == context) marks.push_back(end_of(stream));
  }
  for (const Mark& mark : marks) driver.wait_for(mark);
}

}  // namespace lockstep::mock

using namespace lockstep::mock;

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return in_context([&](Driver& driver) {
    require(flags <= CU_STREAM_NON_BLOCKING);
    at(stream) = driver.new_handle<CUstream>();
    driver.streams[*stream] =
        std::make_shared<Stream>(Stream{.context = current_context(driver), .is_blocking = flags == 0});
  });
}

// Its work goes on, and the context still waits for that.
CUresult cuStreamDestroy(CUstream stream) {
  return with_driver([&](Driver& driver) {
    require(stream != nullptr, CUDA_ERROR_INVALID_HANDLE);
    stream_at(driver, stream)->is_destroyed = true;
    std::erase_if(driver.streams, [](const auto& entry) {
      return entry.second->is_destroyed && entry.second->queue.empty();
    });
  });
}

CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) {
  return in_context([&](Driver& driver) {
    at(flags) = stream_at(driver, stream)->is_blocking ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING;
  });
}

CUresult cuStreamQuery(CUstream stream) {
  return in_context([&](Driver& driver) {
    require(std::ranges::all_of(work_before(driver, stream_at(driver, stream)), is_past),
            CUDA_ERROR_NOT_READY);
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return in_context([&](Driver& driver) { wait_for_stream(driver, stream); });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned /*flags*/) {
  return in_context(
      [&](Driver& driver) { enqueue(driver, stream, [] {}, {find(driver.events, event).mark}); });
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return in_context([&](Driver& driver) {
    require(function != nullptr);
    enqueue(driver, stream, [&driver, function, data] { driver.unlocked([&] { function(data); }); });
  });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return in_context([&](Driver& driver) {
    at(event) = driver.new_handle<CUevent>();
    driver.events[*event] = {current_context(driver), (flags & CU_EVENT_DISABLE_TIMING) == 0};
  });
}

CUresult cuEventDestroy(CUevent event) {
  return with_driver(
      [&](Driver& driver) { require(driver.events.erase(event) == 1, CUDA_ERROR_INVALID_HANDLE); });
}

CUresult cuEventRecord(CUevent handle, CUstream stream) {
  return in_context([&](Driver& driver) {
    Event& event = find(driver.events, handle);
    require(event.context == stream_at(driver, stream)->context, CUDA_ERROR_INVALID_HANDLE);
    event.time = std::make_shared<Clock::time_point>();
    event.mark = enqueue(driver, stream, [time = event.time] { *time = Clock::now(); });
  });
}

CUresult cuEventQuery(CUevent event) {
  return with_driver(
      [&](Driver& driver) { require(is_past(find(driver.events, event).mark), CUDA_ERROR_NOT_READY); });
}

CUresult cuEventSynchronize(CUevent event) {
  return with_driver([&](Driver& driver) { driver.wait_for(find(driver.events, event).mark); });
}

extern "C" CUresult cuEventElapsedTime_v2(float* milliseconds, CUevent first, CUevent second) {
  return with_driver([&](Driver& driver) {
    const Event& start = find(driver.events, first);
    const Event& end = find(driver.events, second);
    require(start.is_timed && end.is_timed && start.time && end.time, CUDA_ERROR_INVALID_HANDLE);
    require(is_past(start.mark) && is_past(end.mark), CUDA_ERROR_NOT_READY);
    at(milliseconds) = std::chrono::duration<float, std::milli>(*end.time - *start.time).count();
  });
}

#undef cuEventElapsedTime

extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent first, CUevent second) {
  return cuEventElapsedTime_v2(milliseconds, first, second);
}
