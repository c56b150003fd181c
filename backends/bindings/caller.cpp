#include "backends/bindings/caller.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

namespace lockstep::bindings {

using enum NoResult::Kind;

namespace {

void skip_for_glue_errors(const Reply& reply) {
  if (reply.kind == Reply::Kind::GlueError) throw NoResult(Skipped, reply.message);
  for (const std::vector<Reply>& list : reply.lists) std::ranges::for_each(list, skip_for_glue_errors);
}

}  // namespace

Caller::Caller(const adapters::Target& target, Seconds timeout, std::function<void()> alive)
    : connection_(target.command, timeout), timeout_(timeout), alive_(std::move(alive)) {
  const adapters::Ready& before = target.ready;
  if (std::tie(ready().name, ready().version, ready().gpu) !=
      std::tie(before.name, before.version, before.gpu))
    throw Error("the adapter changed its name, its version or its device during the run");
  alive_();
}

Caller::~Caller() {
  // Time to write its coverage, but not to take a large library apart.
  try {
    if (!loss_) connection_.hang_up(Seconds(0.5));
  } catch (const Interrupted&) {
    connection_.stop();
  }
}

bool Caller::has(std::string_view verb) const { return std::ranges::count(ready().verbs, verb) != 0; }

std::string Caller::line_of(const Call& call) {
  return fmt::format(R"({{"kind":"{}","id":{},"size":{}{}{}}})", call.verb, ++calls_, memory().size(),
                     call.keys.empty() ? "" : ",", call.keys);
}

Reply Caller::call(const std::string& verb, const std::string& keys) {
  if (loss_) throw NoResult(*loss_);
  if (!has(verb)) {
    return {.kind = Reply::Kind::Unsupported,
            .message = fmt::format("{} has no verb '{}'", ready().name, verb)};
  }
  Reply reply;
  try {
    const std::string line = line_of({verb, keys});
    reply = connection_.call(line, calls_, verb);
  } catch (const NoResult& loss) {
    loss_ = loss;
    alive_();
    throw;
  }
  alive_();
  skip_for_glue_errors(reply);
  return reply;
}

std::vector<std::vector<Reply>> Caller::on_threads(const std::vector<std::vector<Call>>& threads) {
  std::vector<std::string> lists;
  for (const std::vector<Call>& calls : threads) {
    std::vector<std::string> lines;
    lines.reserve(calls.size());
    for (const Call& one : calls) lines.push_back(line_of(one));
    lists.push_back('[' + join(lines, ",") + ']');
  }
  Reply reply = call("threads", fmt::format(R"("calls":[{}])", join(lists, ",")));
  if (reply.kind != Reply::Kind::Done)
    throw NoResult(reply.kind == Reply::Kind::Unsupported ? Unsupported : Failed,
                   "starting threads failed: " + reply.message);
  if (!std::ranges::equal(reply.lists, threads,
                          [](const auto& a, const auto& b) { return a.size() == b.size(); }))
    end_for_violation("answered 'threads' without one answer for each call");
  return std::move(reply.lists);
}

void Caller::expect_clean_exit() {
  if (!connection_.hang_up(timeout_))
    throw connection_.end(TimedOut, fmt::format("did not exit within {} s", timeout_.count()));
  if (const Exit exit = connection_.stop(); !exit.ok())
    throw connection_.end(Crashed, exit.describe() + " on its way out");
}

void Caller::end_for_violation(std::string_view violation) {
  loss_ = connection_.end(Failed, violation);
  throw NoResult(*loss_);
}

}  // namespace lockstep::bindings
