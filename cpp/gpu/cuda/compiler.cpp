#include "gpu/cuda/compiler.h"

#include <dlfcn.h>

#include <algorithm>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <utility>

namespace nr::gpu::cuda {
namespace {

constexpr int kOldestCapability = 70;  // that has all that the dialect uses
constexpr int kOldestCapabilityOfCuda13 = 75;

struct NvrtcApi {
  const Library& library;
  NR_NVRTC_ENTRY_POINTS(NR_BIND)
};

void check(Status status) {
  if (status == 0) return;
  throw std::runtime_error("the GPU compiler failed with status " + std::to_string(status));
}

std::string read(Handle program, Status (*get_size)(Handle, std::size_t*),
                 Status (*get)(Handle, char*)) {
  std::size_t size = 0;
  check(get_size(program, &size));
  std::string bytes(size, '\0');
  check(get(program, bytes.data()));
  return bytes;
}

Library find_nvrtc(int newest_major, std::span<const std::string> package_directories) {
  LibrarySearch search{.names = {"libnvrtc.so.12"},
                       .wheel_folders = {"nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib"},
                       .root_variable = "CUDA_HOME",
                       .default_root = "/usr/local/cuda"};
  if (newest_major >= 13) search.names.insert(search.names.begin(), "libnvrtc.so.13");
  const std::string package = newest_major >= 13 ? "nvidia-cuda-nvrtc" : "nvidia-cuda-nvrtc-cu12";
  return {search, package_directories,
          "device 'cuda' needs NVIDIA's run-time compiler: pip install " + package};
}

// The newest capability that this NVRTC knows and that the GPU has.
int nearest_capability(const NvrtcApi& api, int capability) {
  int count = 0;
  check(api.nvrtcGetNumSupportedArchs(&count));
  std::vector<int> known(count);
  check(api.nvrtcGetSupportedArchs(known.data()));
  const auto beyond = std::ranges::upper_bound(known, capability);
  if (beyond == known.begin()) {
    throw std::runtime_error("NVRTC cannot compile for a GPU as old as sm_" +
                             std::to_string(capability));
  }
  return *std::prev(beyond);
}

}  // namespace

Compiler::Compiler(Api api, std::vector<std::string> options)
    : api_(std::move(api)), options_(std::move(options)) {}

Compiler Compiler::nvrtc(int capability, int driver_major,
                         std::span<const std::string> package_directories) {
  if (capability < kOldestCapability) {
    throw std::runtime_error(
        "device 'cuda' needs GPUs of compute capability 7.0 or more: hide "
        "older ones with CUDA_VISIBLE_DEVICES");
  }
  const int newest_major = capability < kOldestCapabilityOfCuda13 ? 12 : driver_major;
  const Library library = find_nvrtc(newest_major, package_directories);
  const NvrtcApi nvrtc{library};
  Compiler compiler({library, false}, {"-default-device", "--std=c++17", "--fmad=false"});

  // For a GPU that is newer than NVRTC, the driver finishes the job from PTX.
  const int nearest = nearest_capability(nvrtc, capability);
  compiler.options_.push_back((nearest == capability ? "-arch=sm_" : "-arch=compute_") +
                              std::to_string(nearest));
  if (nearest != capability) {
    compiler.api_.binary_size = nvrtc.nvrtcGetPTXSize;
    compiler.api_.binary = nvrtc.nvrtcGetPTX;
  }
  // These save a twentieth of the time: no texture functions, and no cache beside our own.
  if (!compiler.version().starts_with("12.")) {
    compiler.options_.insert(compiler.options_.end(), {"--minimal", "--no-cache"});
  }
  // NVRTC opens this by name alone, which fails in wheels that give it no run path.
  const std::string builtins = "libnvrtc-builtins.so." + compiler.version();
  dlopen(compiler.file().replace_filename(builtins).c_str(), RTLD_LAZY);
  return compiler;
}

Compiler Compiler::hiprtc(const std::string& architecture,
                          std::span<const std::string> package_directories) {
  const Library library(rocm_search("libhiprtc.so"), package_directories,
                        "device 'hip' needs hipRTC: install ROCm 6 or later");
  return {{library, true},
          {"-std=c++17", "-O3", "-ffp-contract=off", "--offload-arch=" + architecture}};
}

std::filesystem::path Compiler::file() const {
  return api_.library.file_of(api_.hip ? "hiprtcVersion" : "nvrtcVersion");
}

std::string Compiler::version() const {
  int major = 0;
  int minor = 0;
  check(api_.version(&major, &minor));
  return std::to_string(major) + "." + std::to_string(minor);
}

std::string Compiler::identity() const {
  // NVRTC's version leaves out the patch and hipRTC's is not ROCm's, so the file counts too.
  std::error_code ignored;
  std::string text = version() + " " + file().filename().string() + " " +
                     std::to_string(std::filesystem::file_size(file(), ignored));
  for (const std::string& option : options_) text += " " + option;
  return text;
}

std::string Compiler::compile(const std::string& source) const {
  Handle program = nullptr;
  check(api_.create(&program, source.c_str(), "ndreduce", 0, nullptr, nullptr));
  const std::unique_ptr<Handle, decltype(api_.destroy)> destroy(&program, api_.destroy);

  std::vector<const char*> options(options_.size());
  std::ranges::transform(options_, options.begin(), [](const auto& each) { return each.c_str(); });
  if (api_.compile(program, static_cast<int>(options.size()), options.data()) != 0) {
    throw std::runtime_error("a GPU kernel failed to compile (" + identity() + "):\n" +
                             read(program, api_.log_size, api_.log));
  }
  return read(program, api_.binary_size, api_.binary);
}

}  // namespace nr::gpu::cuda
