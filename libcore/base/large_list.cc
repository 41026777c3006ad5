#include "base/large_list.h"

#include <sys/mman.h>

#include <memory>

namespace tracekit {

void PreferHugePages(void* memory, size_t bytes) {
  constexpr size_t kHugePageBytes = size_t{2} << 20;
  if (std::align(kHugePageBytes, kHugePageBytes, memory, bytes) != nullptr)
    madvise(memory, bytes / kHugePageBytes * kHugePageBytes, MADV_HUGEPAGE);
}

}  // namespace tracekit
