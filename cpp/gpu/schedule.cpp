#include "gpu/schedule.h"

#include <algorithm>
#include <cstring>
#include <future>
#include <limits>
#include <ranges>

#include "core/errors.h"
#include "gpu/kernel_cache.h"
#include "gpu/operands.h"

namespace nr::gpu {
namespace {

static_assert(int{kernels::kBindingCount} == kBindings &&
              2 * kernels::kNoticeCount == kMailboxWords);

constexpr std::size_t kMostOutputs = kernels::kTickets - kernels::kFirstOutput;

using Largest = kernels::Arguments<decltype(LaunchPlan::shape), kernels::kManyDigits>;
static_assert(sizeof(Largest) + sizeof(void*) * kBindings <= 4096);

void check_dtypes(const Traits& traits, const Reduction& reduction) {
  if (reduction.input.dtype == DType::kTime || reduction.element == DType::kTime) {
    throw TypeError("dates and durations can be reduced only on the CPU");
  }
  if (traits.has_float64) return;
  if (reduction.records) throw TypeError("chunks of an array cannot be reduced on this GPU");
  const auto is_double = [](DType dtype) { return on_device(dtype, false) != dtype; };
  if (is_double(reduction.input.dtype) || is_double(reduction.element) ||
      std::ranges::any_of(reduction.outputs, is_double, &Output::dtype)) {
    throw TypeError("Metal has no float64 or complex128: convert to 32-bit floats, or use the CPU");
  }
}

// Whether some count is known only to the kernel, and matters to the caller.
bool must_watch(const Reduction& reduction, const Recipe& recipe, Interest interest) {
  if (reduction.records) return false;
  return std::ranges::any_of(recipe.answers, [&](const Recipe::Answer& answer) {
    const OpInfo& info = *answer.info;
    if (answer.counter == Recipe::kNoCounter && !is_ragged(reduction)) return false;
    if (!info.lacks_identity) return interest == Interest::kWarnings;
    const bool may_raise = !info.drops_nan || is_ragged(reduction) || reduction.where != nullptr;
    return reduction.initial == nullptr && reduction.fill == nullptr &&
           (may_raise || interest == Interest::kWarnings);
  });
}

void bind_arrays(const Traits& traits, const Job& job, const LaunchPlan& plan,
                 std::array<Address, kBindings>& bindings) {
  const Reduction& reduction = job.reduction;
  const auto as_output = [&](Address address, std::int64_t size) {
    return address + plan.bound.output * size;
  };
  if (plan.call.input.size > 0) {
    bindings[kernels::kInput] = reduction.input.address + plan.bound.input;
    if (reduction.where) bindings[kernels::kMask] = reduction.where->address + plan.bound.mask;
  }
  if (is_ragged(reduction)) {
    bindings[kernels::kOperand] = reduction.segments->offsets.address + plan.offsets_bound;
  } else if (reduction.center) {
    const DType center = on_device(job.recipe.answers[0].info->center, traits.has_float64);
    bindings[kernels::kOperand] = as_output(reduction.center, size_of(center));
  }
  Address* next = &bindings[kernels::kFirstOutput];
  if (reduction.records) {
    *next = as_output(reduction.records, job.recipe.record_size);
    return;
  }
  for (const Output& output : reduction.outputs)
    *next++ = as_output(output.address, size_of(output.dtype));
}

// Lays out kernels::Arguments, whose parts are all multiples of eight bytes.
std::size_t write_arguments(const LaunchPlan& plan, std::byte* block) {
  std::size_t size = 0;
  const auto append = [&](const void* part, std::size_t bytes) {
    std::memcpy(block + size, part, bytes);
    size += bytes;
  };
  append(&plan.call, sizeof plan.call);
  append(&plan.grid, sizeof plan.grid);
  std::visit([&](const auto& shape) { append(&shape, sizeof shape); }, plan.shape);
  append(plan.digits.data(), std::max<int>(plan.variant.digits, 1) * sizeof(kernels::Digit));
  return size;
}

bool can_use_tickets(const LaunchPlan& plan) {
  return plan.tickets > 0 && plan.tickets <= kCounters;
}

// Waits for the scout, whose notices are the second half of the mailbox.
bool scout_finds_nothing(Commands& commands, Mailbox mailbox) {
  commands.wait_for_mark();
  const std::span notices(mailbox.words + kernels::kNoticeCount, kernels::kNoticeCount);
  return std::ranges::count(notices, 0U) == std::ssize(notices);
}

}  // namespace

Schedule::Schedule(const Traits& traits, const Reduction& reduction, Interest interest)
    : traits_(traits),
      shortest_(std::numeric_limits<double>::infinity()),
      recipe_(make_recipe(reduction)) {
  check_dtypes(traits, reduction);
  if (reduction.outputs.size() > kMostOutputs && !reduction.records) {
    throw ValueError("a GPU gives at most " + std::to_string(kMostOutputs) + " answers at once");
  }
  watched_ = must_watch(reduction, recipe_, interest);
  const Job job{reduction, recipe_, watched_};
  const int plans = plan_count(reduction);
  for (int which = 0; which < plans; ++which) {
    const ReductionPlan plan = make_plan(reduction, recipe_.indexes, which);
    if (plan.outputs == 0) continue;
    for (const ReductionPlan& arranged :
         arranged_for_writing(traits, plan, size_of(reduction.input.dtype))) {
      plan_launch(traits, job, arranged, parts_.emplace_back().plan);
    }
    shortest_ = std::min(shortest_, static_cast<double>(plan.length));
    if (plans > 1 || interest != Interest::kErrors) continue;
    if (Part scout; plan_scout(traits, job, plan, parts_[0].plan, scout.plan)) {
      parts_.insert(parts_.begin(), scout);
      has_scout_ = true;
    }
  }
}

void Schedule::compile(Device& device, const Reduction& reduction) {
  KernelCache& cache = device.kernels();
  const Job job{reduction, recipe_, watched_};
  // Kernels that are missing compile side by side: the last part's here, and each other in a
  // thread.
  std::vector<std::future<void>> others;
  for (const Part& part : parts_) {
    const Variant& variant = part.plan.variant;
    if (variant == parts_.back().plan.variant || cache.loaded(job, variant) != nullptr) continue;
    others.push_back(std::async([&] { cache.find(device, job, variant); }));
  }
  for (Part& part : std::views::reverse(parts_))
    part.kernel = &cache.find(device, job, part.plan.variant);
}

void Schedule::launch(Commands& commands, const Reduction& reduction, const Part& part,
                      Address mailbox) const {
  const LaunchPlan& plan = part.plan;
  alignas(8) std::array<std::byte, sizeof(Largest)> block;
  Launch launch{.kernel = part.kernel,
                .threads = kernels::kThreads,
                .arguments = {block.data(), write_arguments(plan, block.data())}};
  bind_arrays(traits_, {reduction, recipe_, watched_}, plan, launch.bindings);
  launch.bindings[kernels::kMailbox] = mailbox;
  if (plan.scratch_bytes > 0)
    launch.bindings[kernels::kPartials] = commands.allocate(plan.scratch_bytes);
  if (can_use_tickets(plan)) launch.bindings[kernels::kTickets] = commands.counters();

  const std::int64_t most =
      std::min(traits_.max_groups, traits_.max_grid_threads / kernels::kThreads);
  for (Pass pass : passes_of(plan, static_cast<bool>(launch.bindings[kernels::kTickets]))) {
    for (std::int64_t first = 0; first < pass.groups; first += most) {
      pass.grid.first_group = first;
      std::memcpy(&block[sizeof plan.call], &pass.grid, sizeof pass.grid);
      launch.groups = std::min(most, pass.groups - first);
      commands.launch(launch);
    }
  }
}

bool Schedule::record(Commands& commands, const Reduction& reduction, Outcome& outcome) const {
  const bool listens = !parts_.empty() && (watched_ || is_ragged(reduction));
  const Mailbox mailbox = listens ? commands.mailbox() : Mailbox{};
  if (has_scout_) {
    launch(commands, reduction, parts_[0],
           mailbox.address + kernels::kNoticeCount * sizeof(std::uint32_t));
    commands.mark();
  }
  for (const Part& part : std::span(parts_).subspan(has_scout_ ? 1 : 0)) {
    launch(commands, reduction, part, mailbox.address);
  }
  if (listens && !(has_scout_ && scout_finds_nothing(commands, mailbox))) commands.wait();

  for (int i = 0; i < recipe_.answers.size(); ++i) {
    double fewest = shortest_;
    if (listens && watched_) {
      if (mailbox.words[kernels::kNoFreedom + i] != 0) fewest = reduction.ddof;
      if (mailbox.words[kernels::kNothingKept + i] != 0) fewest = 0;
    }
    outcome.push_back(fewest);
  }
  if (!is_ragged(reduction)) return true;
  return listens && mailbox.words[kernels::kBadOffsets] == 0;
}

void Schedule::describe(Description& description) const {
  for (const auto& [plan, kernel] : parts_) {
    const bool tickets = traits_.vendor == Vendor::kNvidia && can_use_tickets(plan);
    for (const Pass& pass : passes_of(plan, tickets)) {
      description.launches.push_back(gpu::describe(plan, pass));
    }
    description.scratch_bytes += plan.scratch_bytes;
  }
  if (has_scout_) description.launches[0] += ", scouting for errors";
}

}  // namespace nr::gpu
