#include "xactsim/app/text/temporary_folder.hpp"

#include <cstdlib>

#include "xactsim/sim/error.hpp"

namespace xactsim::app {

TemporaryFolder::TemporaryFolder(const std::filesystem::path& parent) {
  std::string name = parent / "xactsim-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw sim::InputError{{parent, 0}, "cannot make a temporary folder here; set TMPDIR to one that can be written"};
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace xactsim::app
