#include "harness/mock/driver.hpp"

namespace lockstep::mock {

void Driver::wait_for(const Mark& mark) {
  progress.wait(mutex, [mark] { return mark.stream == nullptr || mark.stream->done >= mark.count; });
}

void Driver::unlocked(const std::function<void()>& action) {
  mutex.unlock();
  action();
  mutex.lock();
}

CUresult result_of(const std::function<void()>& body) {
  try {
    body();
  } catch (const Refusal& refusal) {
    return refusal.code;
  } catch (const std::exception&) {  // Under a limit on memory, an allocation or a new thread may fail.
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  return CUDA_SUCCESS;
}

CUresult with_driver(const std::function<void(Driver&)>& body) {
  return result_of([&] {
    Driver& driver = started();
    const std::scoped_lock lock(driver.mutex);
    body(driver);
  });
}

CUresult in_context(const std::function<void(Driver&)>& body) {
  return with_driver([&](Driver& driver) {
    const auto context = current_context(driver);
    require(context->sticky == CUDA_SUCCESS, context->sticky);
    body(driver);
    require(context->sticky == CUDA_SUCCESS, context->sticky);
  });
}

const Card& check_device(CUdevice device) {
  const std::vector<Card>& cards = started().cards;
  require(device >= 0 && device < std::ssize(cards), CUDA_ERROR_INVALID_DEVICE);
  return cards[device];
}

}  // namespace lockstep::mock
