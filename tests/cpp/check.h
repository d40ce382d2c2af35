// All the framework that the C++ tests need: a failed check ends the program.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <string_view>

namespace nr::test {

// What is being tested, for the report of a failure.
inline thread_local std::string context;

inline void check(bool passed, const char* text, const char* file, int line) {
  if (passed) return;
  std::fprintf(stderr, "%s:%d: failed: %s\n  %s\n", file, line, text, context.c_str());
  std::_Exit(EXIT_FAILURE);
}

// How many cases took each path.
class Tally {
 public:
  void add(std::string_view path) { ++counts_[std::string(path)]; }
  bool has(const std::string& path) const { return counts_.contains(path); }
  void print() const {
    for (const auto& [path, count] : counts_) std::printf("%lld %s\n", count, path.c_str());
  }

 private:
  std::map<std::string, long long> counts_;
};

// The numbers on a test's command line.
struct CommandLine {
  int count;
  char** words;
  long long get(int i, long long otherwise) const {
    return count > i ? std::stoll(words[i]) : otherwise;
  }
};

}  // namespace nr::test

#define CHECK(...) nr::test::check(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
