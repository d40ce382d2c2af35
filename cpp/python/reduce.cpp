// The whole of a call, in the order of its steps.
#include "python/calls.h"
#include "python/results.h"
#include "python/shortcut.h"
#include "python/verdict.h"

namespace nr::python {

nb::object reduce(const Function& function, Arguments& arguments) {
  if (nb::object result = reduce_if_small(function, arguments)) return result;
  Operands operands(function, arguments);
  if (operands.delegate) return operands.delegate();
  Request request(function, operands);
  Results results(request);
  Runner runner(request);
  judge(request, runner.run(results.place()), runner);
  return results.publish();
}

}  // namespace nr::python
