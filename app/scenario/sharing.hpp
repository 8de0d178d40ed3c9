// What of a scenario's files goes into outputs, which people attach to mails.
#pragma once

#include "xactsim/app/scenario/scenario.hpp"

namespace xactsim::app {

/// A result's `files`: enough to run it again, with no comments and no part of the schema that the run does not need.
Json shared_files(const Scenario& scenario);

/// Those of a result of any version as a report shows them, which is also without rows.
Json shown_files(const Json& result);

}  // namespace xactsim::app
