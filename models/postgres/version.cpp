#include "xactsim/postgres/version.hpp"

#include <array>

namespace xactsim::postgres {

const Version& version_of(int major) {
  // clang-format off
  static constexpr std::array<Version, kNewestVersion - kOldestVersion + 1> kVersions{{
      //   dense  syncs  simd   banks  spinlock offsets members
      {12, false, true,  false, false, true,    8,      16},
      {13, false, true,  false, false, true,    8,      16},
      {14, true,  false, false, false, true,    8,      16},
      {15, true,  false, false, false, true,    8,      16},
      {16, true,  false, true,  false, true,    8,      16},
      {17, true,  false, true,  true,  false,   16,     32},
      {18, true,  false, true,  true,  false,   16,     32},
  }};
  // clang-format on
  return kVersions.at(major - kOldestVersion);
}

}  // namespace xactsim::postgres
