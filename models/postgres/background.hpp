#pragma once

#include "xactsim/postgres/backend.hpp"

namespace xactsim::postgres {

/// Flushes the SLRUs and truncates the strategy's. Data pages are not modelled, so none is written.
sim::Task<> checkpoint_slrus(Backend& checkpointer);

/// A checkpoint every `checkpoint_timeout`.
sim::Task<> run_checkpointer(Backend& checkpointer);

/// A running-xacts record every 15 s, if WAL was written since the last.
sim::Task<> run_background_writer(Backend& writer);

}  // namespace xactsim::postgres
