// Bytes on the move. Every load is aligned to its size, and none strays from its array's extent.
namespace nr {
namespace kernels {

template <int Bytes>
struct alignas(Bytes) Block {
  enum { word_bytes = Least<Bytes, 4>::value, count = Bytes / word_bytes };
  using Word = Unsigned<word_bytes>;
  Word words[count];
};

// States travel as 32-bit words, the one type that every GPU can shuffle.
template <class T>
struct alignas(sizeof(T) % 8 == 0 ? 8 : 4) Words {
  enum { count = (sizeof(T) + 3) / 4 };
  u32 at[count];
};

template <class To, class From>
NR_INLINE To pun(From x) {
  union {
    To to;
    From from;
  } both = {};
  both.from = x;
  return both.to;
}

template <class T>
NR_INLINE T argument(constant u32* source) {
  Words<T> words;
  NR_UNROLL
  for (int i = 0; i < Words<T>::count; ++i) words.at[i] = source[i];
  return pun<T>(words);
}

// The i-th T in a row of blocks that are held in registers. For `zero`, see afresh().
template <class T, int Bytes>
NR_INLINE T item_of(thread const Block<Bytes>* blocks, int i, u32 zero) {
  using Item = Block<sizeof(T)>;
  const int block = i * int(sizeof(T)) / Bytes;
  const int byte = i * int(sizeof(T)) % Bytes;
  Item item;
  NR_UNROLL
  for (int w = 0; w < Item::count; ++w) {
    item.words[w] =
        typename Item::Word((blocks[block].words[byte / 4 + w] ^ zero) >> (byte % 4 * 8));
  }
  return pun<T>(item);
}

template <class T>
NR_INLINE T peek(threadgroup const u8* memory, u32 offset) {
  NR_TOUCH(memory + offset, sizeof(T), false);
  return *reinterpret_cast<threadgroup const T*>(memory + offset);
}
template <class T>
NR_INLINE void poke(threadgroup u8* memory, u32 offset, T value) {
  NR_TOUCH(memory + offset, sizeof(T), true);
  *reinterpret_cast<threadgroup T*>(memory + offset) = value;
}

// An array in device memory. `base` is aligned to 16 bytes.
template <class Index>
struct Source {
  device const u8* base;
  Index first, size;
};

template <class C>
NR_INLINE Source<IndexOf<C>> source(thread const C& c, Binding which) {
  constant Extent& extent = which == kInput ? c.args->call.input : c.args->call.mask;
  return {which == kInput ? binding<u8>(c, kInput) : binding<u8>(c, kMask),
          IndexOf<C>(extent.first), IndexOf<C>(extent.size)};
}

template <int Bytes, class Index>
NR_INLINE Index aligned(Index offset) {
  return offset & ~Index(Bytes - 1);
}

template <int Bytes, class Index>
NR_INLINE bool holds(Source<Index> array, Index offset) {
  return offset - array.first < (array.size < Bytes ? 0 : array.size - (Bytes - 1));
}

template <class Index>
NR_INLINE bool overlaps(Source<Index> array, Index offset, u32 bytes) {
  return offset + (bytes - 1) - array.first < array.size + (bytes - 1);
}

template <int Bytes, class Index>
NR_INLINE device const Block<Bytes>* block_at(Source<Index> array, Index offset) {
  return reinterpret_cast<device const Block<Bytes>*>(array.base + offset);
}

// A block that the array does not hold whole. What it lacks reads as zero.
template <int Bytes, class Index>
NR_INLINE Block<Bytes> load_edge(Source<Index> array, Index offset) {
  Pair<u64, u64> bytes = {0, 0};
  if (overlaps(array, offset, Bytes)) {
    NR_NO_UNROLL
    for (int i = Bytes - 1; i >= 0; --i) {
      const u64 byte = holds<1>(array, offset + i) ? array.base[offset + i] : 0;
      bytes = Pair<u64, u64>{bytes.first << 8 | byte, bytes.second << 8 | bytes.first >> 56};
    }
  }
  return pun<Block<Bytes>>(bytes);
}

// The block that starts `skew` bytes into the first of some neighbouring parts.
template <int Bytes, int PartBytes>
NR_INLINE Block<Bytes> straddling(thread const Block<PartBytes>* parts, u32 skew) {
  using B = Block<Bytes>;
  enum { part_words = Block<PartBytes>::count };
  u32 words[B::count + part_words];
  NR_UNROLL
  for (int w = 0; w < B::count + part_words; ++w) {
    words[w] = parts[w / part_words].words[w % part_words];
  }
  if (part_words > 1) {
    NR_UNROLL
    for (int w = 0; w <= B::count; ++w)
      words[w] = (skew & 4) != 0 ? words[w + part_words - 1] : words[w];
  }
  B block;
  NR_UNROLL
  for (int w = 0; w < B::count; ++w) {
    const u64 pair = u64(words[w + 1]) << (8 * B::word_bytes) | words[w];
    block.words[w] = typename B::Word(pair >> (skew % B::word_bytes * 8));
  }
  return block;
}

// The n-th block from an offset that is aligned only to Grain bytes.
template <int Bytes, int Grain, class Index>
NR_INLINE Block<Bytes> load_held(Source<Index> array, Index offset, int n) {
  struct Parts {
    Block<Grain> at[Bytes / Grain];
  } parts;
  NR_UNROLL
  for (int i = 0; i < Bytes / Grain; ++i)
    parts.at[i] = block_at<Grain>(array, offset)[n * Bytes / Grain + i];
  return pun<Block<Bytes>>(parts);
}

// Count blocks on their way in, whose offsets are multiples of Alignment. Below a word, each is cut
// from aligned parts of up to eight bytes. Either way, an address never decides who gets which
// value.
template <int Count, int Alignment, int Bytes, class Index>
struct Fetch {
  enum {
    is_cut = Alignment < Least<Bytes, 4>::value,
    size = is_cut ? int(Least<Bytes, 8>::value) : Bytes,
    parts = Bytes / size + is_cut,
    grain = is_cut ? int(size) : int(Least<Bytes, Alignment>::value)
  };
  Source<Index> array;
  Index offsets[Count];
  Block<size> loaded[Count * parts];

  NR_INLINE static Index start(thread const Fetch& f, int block, int part) {
    return is_cut ? aligned<size>(f.offsets[block]) + part * size : f.offsets[block];
  }
  NR_INLINE static bool is_held(thread const Fetch& f, bool ascending) {
    bool held =
        holds<size>(f.array, start(f, 0, 0)) & holds<size>(f.array, start(f, Count - 1, parts - 1));
    if (ascending) return held;
    NR_UNROLL
    for (int i = 0; i < Count; ++i) {
      held &= holds<size>(f.array, start(f, i, 0)) & holds<size>(f.array, start(f, i, parts - 1));
    }
    return held;
  }
  NR_INLINE static void load(thread Fetch& f) {
    NR_UNROLL
    for (int i = 0; i < Count * parts; ++i) {
      f.loaded[i] = load_held<size, grain>(f.array, start(f, i / parts, 0), i % parts);
    }
  }
  // The whole launch waits for the threads at an array's ends. So they too keep their loads in
  // flight together, and piece an edge together only once, however often they need it.
  NR_INLINE static void load_near_edge(thread Fetch& f) {
    u32 missing = 0;
    NR_UNROLL
    for (int i = 0; i < Count * parts; ++i) {
      const bool held = holds<size>(f.array, start(f, i / parts, i % parts));
      f.loaded[i] = Block<size>();
      if (held) f.loaded[i] = load_held<size, grain>(f.array, start(f, i / parts, 0), i % parts);
      missing |= u32(!held) << i;
    }
    NR_NO_UNROLL
    while (missing != 0) {
      Index offset = 0;
      NR_UNROLL
      for (int i = 0; i < Count * parts; ++i) {
        if ((missing >> i & 1) != 0) offset = start(f, i / parts, i % parts);
      }
      const Block<size> edge = load_edge<size>(f.array, offset);
      NR_UNROLL
      for (int i = 0; i < Count * parts; ++i) {
        if (start(f, i / parts, i % parts) != offset) continue;
        f.loaded[i] = edge;
        missing &= ~(1u << i);
      }
    }
  }
  NR_INLINE static Block<Bytes> block(thread const Fetch& f, int i) {
    if (is_cut) return straddling<Bytes>(f.loaded + i * parts, u32(f.offsets[i]));
    return pun<Block<Bytes>>(f.loaded[i]);
  }
};

// Count packs of Width neighbouring values each, with their part of the mask.
template <class J, int Count, int Width>
struct Packs {
  Block<Width * sizeof(typename J::Stored)> values[Count];
  Block<Width> mask[Count];
};

// The places are those of ascending numbers on `walk`. An Alignment of 16 stands for whole packs,
// of the mask too.
template <int Alignment, class C, int Count, int Width>
NR_INLINE void load_packs(thread const C& c, constant Walk& walk, thread const PlaceOf<C>* places,
                          thread Packs<typename C::Job, Count, Width>& packs) {
  using J = typename C::Job;
  // Packs that are cut from parts take more registers on their way in.
  enum { most = Alignment >= 4 ? Count : J::masked ? 2 : 4, together = Least<Count, most>::value };
  using Values = Fetch<together, Alignment, Width * sizeof(typename J::Stored), IndexOf<C>>;
  using Mask = Fetch<together, Alignment == 16 ? 16 : 1, Width, IndexOf<C>>;
  const bool ascends = walk.ascends != 0;
  NR_UNROLL
  for (int first = 0; first < Count; first += together) {
    Values values = {source(c, kInput)};
    Mask mask = {source(c, kMask)};
    NR_UNROLL
    for (int i = 0; i < together; ++i) {
      values.offsets[i] = places[first + i].input;
      mask.offsets[i] = places[first + i].mask;
    }
    // One branch for both, or the mask's loads might wait for the values to arrive.
    if (Values::is_held(values, ascends) & (!J::masked || Mask::is_held(mask, ascends))) {
      Values::load(values);
      if (J::masked) Mask::load(mask);
    } else {
      Values::load_near_edge(values);
      if (J::masked) Mask::load_near_edge(mask);
    }
    NR_UNROLL
    for (int i = 0; i < together; ++i) {
      packs.values[first + i] = Values::block(values, i);
      if (J::masked) packs.mask[first + i] = Mask::block(mask, i);
    }
  }
}

// Moves later packs to the front, so that a loop which is not unrolled can take them in turn.
template <int By, class J, int Count, int Width>
NR_INLINE void advance(thread Packs<J, Count, Width>& packs) {
  NR_UNROLL
  for (int i = 0; i + By < Count; ++i) {
    packs.values[i] = packs.values[i + By];
    if (J::masked) packs.mask[i] = packs.mask[i + By];
  }
}

}  // namespace kernels
}  // namespace nr
