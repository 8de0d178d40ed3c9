// Runs a spec on the model, as PostgreSQL's isolationtester runs it on a server.
#pragma once

#include <string>
#include <vector>

#include "xactsim/postgres/config.hpp"
#include "xactsim/workload/isolation/spec.hpp"

namespace xactsim::workload::isolation {

struct SpecOutcome {
  std::string output;  ///< What isolationtester prints on its standard output.
  std::vector<std::string> unused_steps;
  std::vector<std::string> warnings;  ///< Each thing for which a real server might print something else.
};

/// Each permutation has a new server. Throws sim::InputError for SQL that is not modelled, a set-up that fails, and a
/// permutation that can't go on.
SpecOutcome run_spec(const Spec& spec, const postgres::ClusterConfig& config);

}  // namespace xactsim::workload::isolation
