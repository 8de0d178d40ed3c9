#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "xactsim/postgres/declarations.hpp"
#include "xactsim/postgres/xid.hpp"

namespace xactsim::postgres {

class Backend;
class Transaction;

/// The size of `xids` if it is not among them.
std::size_t place_of(Xid xid, std::span<const Xid> xids);

/// `xip` or `subxip`, searched as `strategy.xip_search` says.
struct XidArray {
  std::vector<Xid> xids;
  bool prepared = false;  ///< Hashed or sorted since the snapshot was last copied.

  bool contains(Backend& backend, Xid xid);
  /// The caller of GetSnapshotData() gets a copy, even of a snapshot that `is_reused`.
  void copy_out(Backend& backend, bool is_reused);
};

/// What a strategy fills in. Below `xmin` everything has finished, and from `xmax` on nothing has.
struct SnapshotData {
  Xid xmin = kInvalidXid;
  Xid xmax = kInvalidXid;
  XidArray xip;
  XidArray subxip;
  bool suboverflowed = false;
  /// How many transactions had finished: xactCompletionCount, or the commit sequence number. 0 in a new snapshot.
  std::uint64_t completions = 0;
  int users = 0;
  DesignState design_state{};  ///< Emptied each time that the snapshot is taken.
};

/// A use of a snapshot by one command. When a backend's last one goes, its xmin is cleared.
class Snapshot {
 public:
  Snapshot() = default;
  Snapshot(Transaction& owner, SnapshotData& data, CommandId command)
      : owner_{&owner}, data_{&data}, command_{command} {
    ++data.users;
  }
  Snapshot(const Snapshot& other) : owner_{other.owner_}, data_{other.data_}, command_{other.command_} {
    if (data_ != nullptr) {
      ++data_->users;
    }
  }
  Snapshot(Snapshot&& other) noexcept
      : owner_{other.owner_}, data_{std::exchange(other.data_, nullptr)}, command_{other.command_} {}
  Snapshot& operator=(Snapshot other) noexcept {
    std::swap(owner_, other.owner_);
    std::swap(data_, other.data_);
    command_ = other.command_;
    return *this;
  }
  ~Snapshot() {
    if (data_ != nullptr && --data_->users == 0) {
      released();
    }
  }

  explicit operator bool() const { return data_ != nullptr; }
  SnapshotData& data() const { return *data_; }
  /// It sees the transaction's own writes from earlier commands only.
  CommandId command_id() const { return command_; }

 private:
  void released();

  Transaction* owner_ = nullptr;
  SnapshotData* data_ = nullptr;
  CommandId command_ = 0;
};

}  // namespace xactsim::postgres
