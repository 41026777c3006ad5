/// For lists that have an element for each event. Getting their memory from the system takes longer
/// than filling it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <new>
#include <type_traits>
#include <utility>
#include <vector>

namespace tracekit {

/// Asks the system for huge pages where they fit in the memory. This is only a hint.
void PreferHugePages(void* memory, size_t bytes);

/// For a list whose final size is known, or has a bound.
template <typename Element>
void ReserveLarge(std::vector<Element>& list, size_t count) {
  list.reserve(count);
  PreferHugePages(static_cast<void*>(list.data()), list.capacity() * sizeof(Element));
}

/// For a list of unknown size. A std::vector copies itself into new memory as it grows, whereas
/// realloc() lets a large block keep its pages.
template <typename Element>
class GrowingList {
  static_assert(std::is_trivially_copyable_v<Element>);

 public:
  GrowingList() = default;
  GrowingList(GrowingList&& other) noexcept
      : elements_(std::exchange(other.elements_, nullptr)),
        size_(std::exchange(other.size_, 0)),
        capacity_(std::exchange(other.capacity_, 0)) {}
  GrowingList& operator=(GrowingList&&) = delete;
  ~GrowingList() { std::free(elements_); }

  void Append(const Element& element) {
    if (size_ == capacity_) Grow();
    new (elements_ + size_++) Element(element);
  }

  size_t size() const { return size_; }
  Element* begin() { return elements_; }
  Element* end() { return elements_ + size_; }
  const Element* begin() const { return elements_; }
  const Element* end() const { return elements_ + size_; }
  const Element& operator[](size_t position) const { return elements_[position]; }

 private:
  void Grow() {
    const size_t capacity = std::max<size_t>(2 * capacity_, 1);
    void* const grown = std::realloc(elements_, capacity * sizeof(Element));
    if (grown == nullptr) throw std::bad_alloc();
    elements_ = static_cast<Element*>(grown);
    capacity_ = capacity;
  }

  Element* elements_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace tracekit
