#pragma once

// Models access/heap/heapam_visibility.c. The caller holds the page's content lock; any test may set hint bits.

#include "xactsim/postgres/heap/table.hpp"
#include "xactsim/postgres/transam/multixact.hpp"

namespace xactsim::postgres {

struct TupleRef {
  Table& table;
  Tid tid;
  TupleHeader& header;
};

/// Models HeapTupleSatisfiesMVCC(), and under SERIALIZABLE looks for a conflict with the version's writer.
sim::Task<bool> satisfies_mvcc(Backend& backend, TupleRef tuple, const Snapshot& snapshot);

/// Models HeapTupleSatisfiesUpdate(). `superseded` means updated or deleted by a transaction that has committed.
enum class Updatability : std::uint8_t { free, self_modified, claimed, superseded };
sim::Task<Updatability> satisfies_update(Backend& backend, TupleRef tuple, CommandId command);

/// Models HeapTupleSatisfiesDirty(): the present truth, and whose end would change it.
struct DirtyVerdict {
  bool exists = false;
  Xid depends_on = kInvalidXid;
};
sim::Task<DirtyVerdict> satisfies_dirty(Backend& backend, TupleRef tuple);

/// Models HeapTupleSatisfiesVacuum(). `deleter` is set while a later pass may find the version dead, and when
/// its commit has made it so.
struct VacuumVerdict {
  enum class Kind : std::uint8_t { live, dead, recently_dead };
  Kind kind = Kind::live;
  Xid deleter = kInvalidXid;
};
sim::Task<VacuumVerdict> satisfies_vacuum(Backend& backend, TupleRef tuple);

/// Models HeapTupleIsSurelyDead(): by hint bits alone.
sim::Task<bool> is_surely_dead(Backend& backend, const TupleHeader& header);

/// Everyone with a claim on the version, finished or not.
sim::Task<Lockers> lockers_of(Backend& backend, Xmax xmax);

/// Models MultiXactIdIsRunning(), for a plain xmax too.
sim::Task<bool> any_locker_running(Backend& backend, Xmax xmax);

/// Models UpdateXmaxHintBits(), for a plain xmax that is known to have finished.
sim::Task<> hint_finished_xmax(Backend& backend, TupleRef tuple);

}  // namespace xactsim::postgres
