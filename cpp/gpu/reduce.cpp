#include "gpu/reduce.h"

#include "gpu/schedule_cache.h"
#include "gpu/transfer.h"

namespace nr::gpu {
namespace {

template <class Record>
void run(Device& device, void* stream, Record record) {
  struct Adapter final : Work {
    explicit Adapter(Record& function) : function(function) {}
    void record(Commands& commands) override { function(commands); }
    Record& function;
  } work(record);
  device.run(stream, work);
}

}  // namespace

Outcome reduce(Device& device, const Reduction& reduction, void* stream) {
  Outcome outcome;
  const auto schedule = device.schedules().find(device, reduction);
  run(device, stream, [&](Commands& commands) {
    if (!schedule->record(commands, reduction, outcome)) check_offsets_on_host(commands, reduction);
  });
  return outcome;
}

Outcome reduce_from_host(Device& device, const Reduction& reduction) {
  Outcome outcome;
  Transfer transfer(device.traits(), reduction);
  run(device, nullptr, [&](Commands& commands) {
    // Which kernel is needed depends on where the copies land.
    const Reduction& uploaded = transfer.upload(commands);
    Schedule schedule(device.traits(), uploaded, Interest::kWarnings);
    schedule.compile(device, uploaded);
    schedule.record(commands, uploaded, outcome);
    transfer.download(commands);
  });
  return outcome;
}

Description describe(const Traits& traits, const Reduction& reduction) {
  Description description{};
  Schedule(traits, Transfer(traits, reduction).reduction(), Interest::kErrors)
      .describe(description);
  return description;
}

}  // namespace nr::gpu
