// Builds each kernel as a shared library, unoptimised: tests wait longer for compiles than for
// runs.
#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <sstream>
#include <stdexcept>

#include "emulator/emulator.h"
#include "emulator/fiber.h"
#include "emulator/program.h"
#include "gpu/source.h"

namespace nr::emulator {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kEntry = "NR_KERNEL(";
constexpr std::string_view kSanitizers =
    NR_SANITIZED ? " -g1 -fsanitize=address,undefined -fno-sanitize-recover=all" : "";

std::string contents_of(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

// What lies between a program's dialect and its entry points.
std::string shared_part(std::string_view source) {
  const std::size_t first = source.find(gpu::kEndOfDialect);
  if (first == std::string_view::npos)
    return shared_part(gpu::source_for(gpu::Dialect::kCuda, 1, ""));
  return std::string(source.substr(first, source.find("\n" + std::string(kEntry), first) - first)) +
         "\n";
}

fs::path cache_directory() {
  const char* chosen = std::getenv("NDREDUCE_EMULATOR_CACHE");  // NOLINT(concurrency-mt-unsafe)
  const fs::path directory = chosen != nullptr ? chosen : NR_CACHE_DIRECTORY;
  fs::create_directories(directory);
  return directory;
}

fs::path library_for(const std::string& text) {
  const std::string compiler =
      "'" NR_COMPILER
      "' -std=c++17 -O0 -pipe -shared -fPIC -fvisibility=hidden"
      " -fno-exceptions -fno-asynchronous-unwind-tables -ffp-contract=off -fno-strict-aliasing"
      " -I'" NR_TESTS_DIRECTORY "'" +
      std::string(kSanitizers);
  const fs::path library =
      cache_directory() / (std::to_string(std::hash<std::string>{}(compiler + text)) + ".so");
  if (fs::exists(library)) return library;

  // Other processes may be building the same kernel, so only a finished one gets its name.
  const std::string draft = library.string() + "." + std::to_string(getpid());
  std::ofstream(draft + ".cpp") << text;
  const std::string command = "env -u LD_PRELOAD " + compiler + " '" + draft + ".cpp' -o '" +
                              draft + "' 2>'" + draft + ".log'";
  const int status = std::system(command.c_str());  // NOLINT(concurrency-mt-unsafe, cert-env33-c)
  const std::string log = contents_of(draft + ".log");
  fs::remove(draft + ".log");
  if (status != 0) throw std::runtime_error("a kernel failed to compile:\n" + log);
  fs::remove(draft + ".cpp");
  fs::rename(draft, library);
  return library;
}

}  // namespace

const Program& compile(std::string_view source, int lanes, bool has_float64) {
  const std::size_t entry = source.rfind(kEntry);
  if (entry == std::string_view::npos) throw std::runtime_error("the source defines no kernel");
  const std::string_view definition = source.substr(entry, source.find('\n', entry) - entry);
  static const std::string kDialect =
      contents_of(NR_TESTS_DIRECTORY "/emulator/hooks.h") +
      contents_of(NR_TESTS_DIRECTORY "/../metal/dialects/scalars.h") +
      contents_of(NR_TESTS_DIRECTORY "/emulator/dialect.h");
  const std::string text = "#define NR_LANES " + std::to_string(lanes) + "\n#define NR_WIDE " +
                           (has_float64 ? "double\n" : "float\n") + kDialect + shared_part(source) +
                           std::string(definition) + "\n";

  static std::mutex mutex;
  static auto& programs = *new std::map<fs::path, Program>;
  const std::scoped_lock lock(mutex);
  const fs::path path = library_for(text);
  if (const auto found = programs.find(path); found != programs.end()) return found->second;
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error(dlerror());  // NOLINT(concurrency-mt-unsafe)
  const auto* kernel = static_cast<const EmulatedKernel*>(dlsym(library, "emulated_kernel"));
  *kernel->hooks = &kHooks;
  const std::string_view name =
      definition.substr(kEntry.size(), definition.find(',') - kEntry.size());
  return programs[path] = {std::string(name), lanes, kernel};
}

std::size_t argument_bytes(const Program& program) { return program.kernel->argument_bytes; }

}  // namespace nr::emulator
