#pragma once

#include <string>

#include "xactsim/app/import/logs/traffic.hpp"

namespace xactsim::app::logs {

/// Gives stand-ins to aliases, which may be anything, and to the names that neither `ddl` nor a statement that
/// succeeded has, since a misquoted value reads as a name.
void hide_private_names(Traffic& traffic, const std::string& ddl);

}  // namespace xactsim::app::logs
