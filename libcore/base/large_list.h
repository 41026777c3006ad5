/// Makes room in a list that will have an element for each event.
#pragma once

#include <cstddef>
#include <vector>

namespace tracekit {

/// Asks the system for huge pages where they fit in the memory. This is only a hint.
void PreferHugePages(void* memory, size_t bytes);

/// The first touch of each small page costs more than filling it.
template <typename Element>
void ReserveLarge(std::vector<Element>& list, size_t count) {
  list.reserve(count);
  PreferHugePages(static_cast<void*>(list.data()), list.capacity() * sizeof(Element));
}

}  // namespace tracekit
