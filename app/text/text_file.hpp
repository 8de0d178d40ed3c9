#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace xactsim::app {

inline constexpr std::size_t kMaxTextFileBytes = std::size_t{16} << 20U;

/// Turns a file's bytes, as editors and shells save them (see TextDecoder), into UTF-8 with "\n" line ends.
/// Throws sim::InputError, naming `file`, if the bytes are not text.
std::string decode_text(std::string_view bytes, const std::string& file);

/// Reads a whole file or pipe. Throws sim::InputError if it is unreadable or over the limit.
std::string read_bytes(const std::filesystem::path& path, std::size_t max_bytes = SIZE_MAX);
/// The same, decoded.
std::string read_text_file(const std::filesystem::path& path, std::size_t max_bytes = kMaxTextFileBytes);

/// Writes a file, and the folders above it, so that a reader finds all of it or what was there before.
/// Throws sim::InputError with the system's reason, such as a full disk.
void write_file(const std::filesystem::path& path, std::string_view content);
/// The same, but it leaves a file that is there, even one that another process is writing at this moment.
void write_file_unless_there(const std::filesystem::path& path, std::string_view content);

/// False too if the path cannot be looked at.
bool is_there(const std::filesystem::path& path);

}  // namespace xactsim::app
