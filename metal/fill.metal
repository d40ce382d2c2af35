// Reductions of nothing: each thread writes one answer of no values.
namespace nr {
namespace kernels {

template <class J>
struct Fill {
  using C = Context<J, FillArgs>;
  enum { memory_bytes = 16 };

  NR_INLINE static void run(thread const C& c) {
    const auto number = share_of<typename J::Index>(c).group * kThreads + c.id;
    if (number >= c.args->shape.outputs) return;
    write_answer(c, J::Tally::identity(), locate(c, c.args->shape.kept, origin(c), number).output);
  }
};

}  // namespace kernels
}  // namespace nr
