/* For C++11: a reader that closes itself, and works in a range `for`. Nothing here throws. */
#ifndef TRACEGRAM_TRACEGRAM_HPP
#define TRACEGRAM_TRACEGRAM_HPP

#ifndef TRACEGRAM_TRACEGRAM_H /* a standalone parser's header has it already */
#include <tracegram/tracegram.h>
#endif

#include <cstddef>
#include <iterator>
#include <memory>
#if __cplusplus >= 201703L
#include <string_view>
#endif

namespace tracegram {

#if __cplusplus >= 201703L
inline std::string_view view(tg_string text) {
    return {text.data, text.size};
}
#endif

/* `Record` is the format's own, such as my_log_record; or tg_record, for any format. */
template <typename Record = tg_record> class reader {
  public:
    /* A record is valid until the next one is taken. */
    class iterator {
      public:
        using iterator_category = std::input_iterator_tag;
        using value_type = Record;
        using difference_type = std::ptrdiff_t;
        using pointer = const Record *;
        using reference = const Record &;

        iterator() = default;
        explicit iterator(tg_reader *source) : source_(source) {
            if (source) ++*this;
        }
        reference operator*() const {
            return *record_;
        }
        pointer operator->() const {
            return record_;
        }
        iterator &operator++() {
            record_ = reinterpret_cast<pointer>(tg_reader_next(source_));
            return *this;
        }
        void operator++(int) {
            ++*this;
        }
        bool operator==(const iterator &other) const {
            return record_ == other.record_;
        }
        bool operator!=(const iterator &other) const {
            return record_ != other.record_;
        }

      private:
        tg_reader *source_ = nullptr;
        pointer record_ = nullptr;
    };

    /* Open it through get(). */
    explicit reader(const tg_format &format, const tg_options &options = tg_options())
        : handle_(tg_reader_new(&format, &options), tg_reader_delete) {
    }
    /* A file that cannot be opened has no records, and status() says so. */
    reader(const tg_format &format, const char *path, const tg_options &options = tg_options())
        : reader(format, options) {
        if (get()) tg_reader_open_path(get(), path);
    }

    /* Takes the next record, so a second loop goes on where the first has stopped. */
    iterator begin() {
        return iterator(get());
    }
    iterator end() {
        return iterator();
    }

    tg_status status() const {
        return get() ? tg_reader_status(get()) : TG_NO_MEMORY;
    }
    tg_counts counts() const {
        return get() ? tg_reader_counts(get()) : tg_counts();
    }
    /* Null if memory has run out, or after a move. */
    tg_reader *get() const {
        return handle_.get();
    }

  private:
    std::unique_ptr<tg_reader, void (*)(tg_reader *)> handle_;
};

} // namespace tracegram

#endif
