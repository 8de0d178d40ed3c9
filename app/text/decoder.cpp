#include "xactsim/app/text/decoder.hpp"

#include <unicode/errorcode.h>
#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>

#include <array>

#include "xactsim/sim/error.hpp"

namespace xactsim::app {
namespace {

/// ICU tells legacy encodings apart by a language's letter frequencies. SQL and JSON have none, and it then takes some
/// UTF-8 for Latin-2, so it is asked about Unicode only.
const char* encoding_of(std::string_view sample, UErrorCode* status) {
  constexpr int kConfidenceInAnyBytes = 10;
  const icu::LocalUCharsetDetectorPointer detector{ucsdet_open(status)};
  const icu::LocalUEnumerationPointer names{ucsdet_getAllDetectableCharsets(detector.getAlias(), status)};
  while (const char* name = uenum_next(names.getAlias(), nullptr, status)) {
    ucsdet_setDetectableCharset(detector.getAlias(), name, std::string_view{name}.starts_with("UTF"), status);
  }
  ucsdet_setText(detector.getAlias(), sample.data(), static_cast<std::int32_t>(sample.size()), status);
  const UCharsetMatch* match = sample.empty() ? nullptr : ucsdet_detect(detector.getAlias(), status);
  const bool is_unicode = match != nullptr && ucsdet_getConfidence(match, status) > kConfidenceInAnyBytes;
  return is_unicode ? ucsdet_getName(match, status) : "windows-1252";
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
