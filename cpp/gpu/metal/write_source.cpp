// Writes the source of the metallib. The build runs this.
#include <fstream>
#include <iostream>
#include <string>

#include "gpu/metal/metallib.h"
#include "gpu/prebuilt.h"
#include "gpu/source.h"

int main(int count, char** arguments) {
  using namespace nr::gpu;
  if (count != 2) {
    std::cerr << "usage: nr_write_metal_source FILE\n";
    return 2;
  }
  std::string definitions;
  for (const KernelSource& kernel : prebuilt_kernels()) definitions += kernel.definition;
  std::ofstream file(arguments[1]);
  file << source_for(Dialect::kMetal, metal::kAppleLanes, definitions) << std::flush;
  return file ? 0 : 1;
}
