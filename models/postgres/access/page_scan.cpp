#include "xactsim/postgres/access/page_scan.hpp"

#include "xactsim/postgres/access/glance.hpp"

namespace xactsim::postgres {
namespace {

/// One pass over a page. It stops at each version that takes more than a glance, and books the others in bulk.
class PageWalk {
 public:
  PageWalk(Backend& backend, Table& table, BlockNumber block, const Snapshot& snapshot, Tids& visible)
      : backend_{backend},
        table_{table},
        page_{table.written_page(block)},
        is_all_visible_{table.is_all_visible(block) && !backend.in_recovery()},
        is_plain_{page_ != nullptr && table.implicit().bulk_write_at(block) == nullptr},
        snapshot_{snapshot.data()},
        glance_{backend, snapshot_},
        visible_{visible},
        tid_{block, 0} {}

  /// Takes the whole page as an earlier walk left it, if that holds for this snapshot.
  bool recall() {
    const Page::Settled* settled = page_ != nullptr ? page_->settled.get() : nullptr;
    if (settled == nullptr || settled->after >= snapshot_.xmin || is_all_visible_ || !may_go_by_hints(backend_)) {
      return false;
    }
    for (const OffsetNumber offset : settled->visible) {
      visible_.push_back({tid_.block, offset});
    }
    book(settled->versions, settled->versions - static_cast<int>(visible_.size()));
    return true;
  }

  /// Goes from `first` to the next version that is left to the caller. Empty at `end`.
  std::optional<TupleRef> walk(int first, int end) {
    const bool may_glance = may_go_by_hints(backend_);
    PageLines& lines = backend_.server().page_lines;
    int tested = 0;
    int passed = 0;
    for (tid_.offset = static_cast<OffsetNumber>(first); tid_.offset < end; ++tid_.offset) {
      while (is_plain_ && place_ < page_->items.size() && page_->items[place_].offset < tid_.offset) {
        ++place_;
      }
      if (is_plain_ && (place_ == page_->items.size() || page_->items[place_].offset != tid_.offset)) {
        tested += is_all_visible_ ? 0 : 1;  // It is as it was loaded.
        visible_.push_back(tid_);
        continue;
      }
      if (constexpr std::size_t kAhead = 12; is_plain_ && place_ + kAhead < page_->items.size()) {
        __builtin_prefetch(page_->items[place_ + kAhead].tuple.get());
      }
      const ItemView item = is_plain_ ? page_->items[place_].view() : table_.view(page_, tid_);
      if (item.state != ItemState::normal) {
        continue;
      }
      const std::optional<bool> is_visible = is_all_visible_ ? true
                                             : may_glance    ? glance_.at(*item.header)
                                                             : std::nullopt;
      if (!is_visible) {
        is_lasting_ = false;
        book(tested, passed);
        return TupleRef{table_, tid_, *item.header};
      }
      if (!is_all_visible_) {
        ++tested;
        is_lasting_ &= !lines.read(backend_, {table_.id(), tid_}, Symbol::visibility);
      }
      if (*is_visible) {
        visible_.push_back(tid_);
      } else {
        ++passed;
      }
    }
    book(tested, passed);
    return std::nullopt;
  }

  /// After a walk over the whole page.
  void remember() {
    if (is_plain_ && is_lasting_ && !is_all_visible_ && glance_.holds_after() != Glance::kNever) {
      page_->settled = std::make_unique<Page::Settled>(glance_.holds_after(), versions_);
      std::ranges::transform(visible_, std::back_inserter(page_->settled->visible), &Tid::offset);
    }
  }

 private:
  void book(int tested, int passed) {
    versions_ += tested;
    backend_.charge(Cost::tuple_check, tested);
    backend_.server().stats.versions_checked += tested;
    backend_.versions_passed += passed;
    glance_.book();
  }

  Backend& backend_;
  Table& table_;
  Page* page_;
  bool is_all_visible_;
  bool is_plain_;  ///< Every item that is not stored is an initial row.
  const SnapshotData& snapshot_;
  Glance glance_;
  Tids& visible_;
  Tid tid_;
  std::size_t place_ = 0;  ///< Of the first stored item that is not before `tid_`.
  int versions_ = 0;
  bool is_lasting_ = true;  ///< No version has taken a lookup, or has a cache line that may have to move.
};

}  // namespace

sim::Task<> collect_visible(Backend& backend, Table& table, BlockNumber block, const Snapshot& snapshot,
                            std::optional<OffsetNumber> only, Tids& visible) {
  PageWalk page{backend, table, block, snapshot, visible};
  if (!only && page.recall()) {
    co_return;
  }
  const int count = table.item_count(block);
  const int end = only ? std::min(*only + 1, count) : count;
  for (int first = only.value_or(0); const std::optional<TupleRef> tuple = page.walk(first, end);) {
    const bool is_visible = co_await satisfies_mvcc(backend, *tuple, snapshot);
    if (is_visible) {
      visible.push_back(tuple->tid);
    } else {
      ++backend.versions_passed;
    }
    first = tuple->tid.offset + 1;
  }
  if (!only) {
    page.remember();
  }
}

}  // namespace xactsim::postgres
