#include "gpu/variant.h"

#include <array>
#include <bit>
#include <initializer_list>
#include <vector>

#include "gpu/arguments.h"

namespace nr::gpu {
namespace {

using std::to_string;

// Without float64, front ends ask for none, so `f64` is never spelt.
std::string type_of(DType dtype) {
  constexpr std::array<const char*, kDTypeCount> kTypes{
      "boolean", "i8",  "i16",  "i32", "i64", "u8",           "u16",          "u32",
      "u64",     "f16", "bf16", "f32", "f64", "Complex<f32>", "Complex<f64>", "Ticks<i64>"};
  return kTypes[static_cast<int>(dtype)];
}

std::string truth_of(bool value) { return value ? "true" : "false"; }

std::string instance(std::string_view name, std::initializer_list<std::string> arguments) {
  std::string text(name);
  const char* separator = "<";
  for (const std::string& argument : arguments) {
    text += separator + argument;
    separator = ", ";
  }
  return text + ">";
}

std::string nested(std::string_view list, std::span<const std::string> items) {
  if (items.size() == 1) return items[0];
  return instance(list, {items[0], nested(list, items.subspan(1))});
}

int options_of(const Job& job) {
  const Reduction& reduction = job.reduction;
  return (reduction.where != nullptr ? kernels::kMasked : 0) |
         (reduction.initial != nullptr ? kernels::kSeeded : 0) |
         (reduction.fill != nullptr ? kernels::kFilled : 0) |
         (reduction.center ? kernels::kCentered : 0) | (job.watched ? kernels::kWatched : 0);
}

std::string rule_of(const Recipe& recipe, const OpInfo& info) {
  return instance("ops::" + std::string(info.rule), {type_of(recipe.element)});
}

std::string nan_policy_of(const Recipe::State& state) {
  if (state.screens_nan) return "kScreensNan";
  return state.info->skips_nan ? "kSkipsNan" : "kKeepsNan";
}

std::string counter_of(const Recipe& recipe, int counter) {
  if (counter == Recipe::kNoCounter) return "CountedByLength";
  return instance(recipe.states[counter].info->fold->counts ? "CountedByFold" : "CountedByTally",
                  {to_string(counter)});
}

std::string job_of(const Job& job, const Variant& variant) {
  const Recipe& recipe = job.recipe;
  std::vector<std::string> tallies;
  std::vector<std::string> answers;
  for (const Recipe::State& state : recipe.states) {
    if (job.reduction.records) {
      answers.push_back(
          instance("Recorded", {to_string(tallies.size()), to_string(state.record_offset),
                                to_string(recipe.record_size)}));
    }
    const bool as_on_host = job.reduction.records || job.reduction.initial != nullptr;
    tallies.push_back(instance(
        "Tally", {rule_of(recipe, *state.info), nan_policy_of(state), truth_of(as_on_host)}));
  }
  for (int i = 0; i < recipe.answers.size() && !job.reduction.records; ++i) {
    const Recipe::Answer& answer = recipe.answers[i];
    answers.push_back(instance(
        "Answer", {to_string(i), rule_of(recipe, *answer.info), to_string(answer.state),
                   counter_of(recipe, answer.counter), type_of(job.reduction.outputs[i].dtype)}));
  }
  return instance(
      "Job", {variant.wide ? "u64" : "u32", type_of(job.reduction.input.dtype),
              type_of(recipe.element), to_string(options_of(job)), to_string(variant.resident),
              to_string(variant.digits), nested("Tallies", tallies), nested("Answers", answers)});
}

std::string shape_of(const std::string& job, const Variant& variant) {
  const std::string reads = to_string(variant.reads);
  const std::string width = to_string(variant.width);
  const std::string alignment = to_string(variant.alignment);
  const std::string memory = to_string(variant.memory_kib * 1024);
  switch (variant.shape) {
    case Shape::kRow: return instance("RowReduce", {job, width, reads, alignment});
    case Shape::kColumn: return instance("ColReduce", {job, width, reads, alignment});
    case Shape::kSegment: return instance("SegmentReduce", {job, reads, width, memory});
    case Shape::kTile: return instance("TileReduce", {job, memory});
    case Shape::kRagged:
      return instance("RaggedReduce",
                      {job, type_of(variant.offsets), truth_of(variant.alignment == 1), memory});
    default: return instance("Fill", {job});
  }
}

// FNV-1a, which gives the same name in every process: the metallib's are made by the build.
std::string digest_of(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char letter : text) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  std::string digits;
  for (; digits.size() < 16; hash >>= 4) digits += "0123456789abcdef"[hash % 16];
  return digits;
}

}  // namespace

std::string_view name_of(Shape shape) {
  constexpr std::array<std::string_view, 6> kNames{"fill",    "row",  "column",
                                                   "segment", "tile", "ragged"};
  return kNames[static_cast<int>(shape)];
}

KernelKey key_of(const Job& job, const Variant& variant) {
  const Reduction& reduction = job.reduction;
  KernelKey key{static_cast<char>(reduction.input.dtype), static_cast<char>(job.recipe.element),
                static_cast<char>(options_of(job)),
                static_cast<char>(static_cast<bool>(reduction.records))};
  for (const char byte : std::bit_cast<std::array<char, sizeof variant>>(variant)) {
    key.push_back(byte);
  }
  for (const Output& output : reduction.outputs) {
    key.push_back(static_cast<char>(output.op));
    key.push_back(static_cast<char>(output.dtype));
  }
  return key;
}

KernelSource source_of(const Job& job, const Variant& variant) {
  const std::string shape = shape_of(job_of(job, variant), variant);
  std::string name;
  for (const std::string_view part : {name_of(variant.shape), name_of(job.reduction.outputs[0].op),
                                      name_of(job.reduction.input.dtype)}) {
    name.append(part) += '_';
  }
  name += digest_of(shape);
  return {name, "NR_KERNEL(" + name + ", " + shape + ")\n"};
}

}  // namespace nr::gpu
