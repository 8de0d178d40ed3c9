// The two halves of `import`, and what they share.
#pragma once

#include "xactsim/app/import/draft.hpp"
#include "xactsim/cli/command.hpp"

namespace xactsim::cli {

/// Refuses a folder in which the draft would replace something, as far as that can be told beforehand.
void check_draft_folder(const Arguments& arguments);

ExitStatus import_logs(const Arguments& arguments, Context& context);
ExitStatus import_stats(const Arguments& arguments, Context& context);

/// Applies --set, writes the folder, and prints the summary and the assumptions.
ExitStatus write_draft(app::Draft draft, const Arguments& arguments, Context& context);

}  // namespace xactsim::cli
