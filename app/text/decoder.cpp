#include "xactsim/app/text/decoder.hpp"

#include <unicode/errorcode.h>
#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>

#include <array>
#include <span>

#include "xactsim/sim/error.hpp"

namespace xactsim::app {
namespace {

/// ICU ranks the legacy encodings by a language's letter frequencies. SQL and JSON have none, and it then ranks Latin-2
/// above correct UTF-8, so only its matches for Unicode count.
const char* encoding_of(std::string_view sample, UErrorCode* status) {
  const icu::LocalUCharsetDetectorPointer detector{ucsdet_open(status)};
  ucsdet_setText(detector.getAlias(), sample.empty() ? "" : sample.data(), static_cast<std::int32_t>(sample.size()),
                 status);
  std::int32_t count = 0;
  const UCharsetMatch** best_first = ucsdet_detectAll(detector.getAlias(), &count, status);
  for (const UCharsetMatch* match : std::span(best_first, count)) {
    const std::string_view name = ucsdet_getName(match, status);
    // ICU gives any bytes a confidence of 10 as UTF-16, and many a short run of them 80 as UTF-32.
    if (name.starts_with("UTF") && ucsdet_getConfidence(match, status) > (name.starts_with("UTF-32") ? 80 : 10)) {
      return name.data();
    }
  }
  *status = U_ZERO_ERROR;  // ICU calls it an error if nothing matches.
  return "windows-1252";
}

}  // namespace

struct TextDecoder::Converters {
  icu::ErrorCode status;
  icu::LocalUConverterPointer from;
  icu::LocalUConverterPointer to;
  std::array<UChar, 4096> pivot{};
  UChar* pivot_read = pivot.data();
  UChar* pivot_written = pivot.data();
};

TextDecoder::TextDecoder(std::string_view sample) : converters_{std::make_unique<Converters>()} {
  Converters& c = *converters_;
  c.from.adoptInstead(ucnv_open(encoding_of(sample, c.status), c.status));
  c.to.adoptInstead(ucnv_open("UTF-8", c.status));
}

TextDecoder::~TextDecoder() = default;

std::string TextDecoder::decode(std::string_view bytes, bool is_last) {
  Converters& c = *converters_;
  std::string text(UCNV_GET_MAX_BYTES_FOR_STRING(bytes.size(), 3), '\0');
  char* written = text.data();
  const char* read = bytes.empty() ? "" : bytes.data();
  ucnv_convertEx(c.to.getAlias(), c.from.getAlias(), &written, text.data() + text.size(), &read, read + bytes.size(),
                 c.pivot.data(), &c.pivot_read, &c.pivot_written, c.pivot.data() + c.pivot.size(), false, is_last,
                 c.status);
  XACTSIM_ASSERT(c.status.isSuccess(), "ICU replaces what it cannot decode, and has room for all of it");

  std::string_view decoded{text.data(), written};
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  while (at_start_ && decoded.starts_with(kByteOrderMark)) {
    decoded.remove_prefix(kByteOrderMark.size());
  }
  at_start_ = false;
  return std::string{decoded};
}

}  // namespace xactsim::app
