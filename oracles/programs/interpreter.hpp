#pragma once

#include <map>
#include <span>
#include <vector>

#include "oracles/programs/answer.hpp"

namespace lockstep {

// A trial's memory, and the statements that change it. Each place holds all that a backend may have there.
class Interpreter {
 public:
  Interpreter(const Trial& trial, const Dialect& dialect, OracleOptions options, const Uncertain& uncertain);

  // Of every value. How an input lies in memory matters only if one place can be reached in two ways, so any
  // other is dense here.
  [[nodiscard]] const std::vector<TensorView>& views() const { return views_; }

  // The statement with that number, with its operands as they are now. It is not safe if one of them may be
  // undefined.
  [[nodiscard]] Task task_for(std::size_t number) const;
  // Works out the task's results, and stores them.
  void perform(std::size_t number, Task& task);

  // The outputs, as the memory is now.
  [[nodiscard]] Expected outputs() const;

 private:
  [[nodiscard]] Accepted read(std::size_t value, const Shape& shape) const;
  [[nodiscard]] std::vector<Accepted> evaluated(std::vector<Output> outputs, const Shape& shape,
                                                Use use) const;
  [[nodiscard]] Use use_of_operands(std::size_t number) const;
  [[nodiscard]] bool is_read_later(std::size_t number) const;

  const Trial& trial_;
  const Program& program_;
  const Dialect& dialect_;
  OracleOptions options_;
  std::vector<TensorView> views_;
  std::map<std::size_t, Accepted> buffers_;
};

}  // namespace lockstep
