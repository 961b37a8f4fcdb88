#include "kube/quantity.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <limits>

#include "base/text.hpp"

namespace rayway::kube {
namespace {

using Nanos = __int128;

constexpr Nanos one = 1'000'000'000;
constexpr Nanos largest = one * std::numeric_limits<std::int64_t>::max();
constexpr std::size_t max_digits = 28;

// Powers of 1000 from nano upwards, and powers of 1024 from one upwards.
constexpr std::array<std::string_view, 10> decimal_suffixes{"n", "u", "m", "",  "k",
                                                            "M", "G", "T", "P", "E"};
constexpr std::array<std::string_view, 7> binary_suffixes{"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};

Nanos saturating_product(Nanos left, Nanos right) {
  Nanos product = 0;
  if (__builtin_mul_overflow(left, right, &product)) {
    return (left < 0) == (right < 0) ? largest : -largest;
  }
  return std::clamp(product, -largest, largest);
}

// digits * 1024^kibis * 10^tens, rounded up.
Nanos scale(Nanos digits, std::int64_t kibis, std::int64_t tens) {
  const auto drop_digit = [&] {
    digits = (digits + 9) / 10;
    ++tens;
  };
  for (; kibis > 0; --kibis) {
    while (digits > largest) drop_digit();
    digits *= 1024;
  }
  while (tens < 0 && digits > 1) drop_digit();
  for (; tens > 0 && digits != 0 && digits < largest; --tens) digits *= 10;
  return std::min(digits, largest);
}

}  // namespace

std::optional<Quantity> Quantity::parse(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  const std::string_view suffix = text.substr(number.size());
  if (number.empty() || number == "." || number.size() > max_digits ||
      std::ranges::count(number, '.') > 1) {
    return std::nullopt;
  }

  Nanos digits = 0;
  for (const char digit : number) {
    if (digit != '.') digits = (digits * 10) + (digit - '0');
  }
  const auto decimals = number.contains('.') ? number.size() - number.find('.') - 1 : 0;
  std::int64_t tens = -static_cast<std::int64_t>(decimals);
  std::int64_t kibis = 0;

  Quantity quantity;
  if (const auto* decimal = std::ranges::find(decimal_suffixes, suffix);
      decimal != decimal_suffixes.end()) {
    tens += 3 * (decimal - decimal_suffixes.begin());
  } else if (const auto* binary = std::ranges::find(binary_suffixes, suffix);
             binary != binary_suffixes.end()) {
    tens += 9;
    kibis = binary - binary_suffixes.begin();
    quantity.notation_ = Notation::binary;
  } else {
    const bool plus = suffix.substr(1).starts_with('+') && !suffix.contains('-');
    const auto exponent = base::parse_number<int>(suffix.substr(plus ? 2 : 1));
    if (!exponent || (suffix[0] != 'e' && suffix[0] != 'E')) return std::nullopt;
    tens += std::int64_t{9} + *exponent;
    quantity.notation_ = Notation::exponent;
  }
  quantity.nanos_ = scale(digits, kibis, tens) * (negative ? -1 : 1);
  return quantity;
}

Quantity Quantity::read(base::JsonView value) {
  if (!value.value().is_number()) return parse(value.text()).value_or(Quantity());
  Quantity quantity = parse(base::to_text(value.value())).value_or(Quantity());
  quantity.notation_ = Notation::decimal;
  return quantity;
}

std::int64_t Quantity::rounded_up() const {
  return static_cast<std::int64_t>((nanos_ + (nanos_ > 0 ? one - 1 : 1 - one)) / one);
}

double Quantity::approximate() const {
  return static_cast<double>(nanos_) / static_cast<double>(one);
}

std::string Quantity::text() const {
  if (nanos_ == 0) return "0";
  const bool binary = notation_ == Notation::binary && nanos_ % one == 0 &&
                      (nanos_ >= 1024 * one || nanos_ <= -1024 * one);
  const int radix = binary ? 1024 : 1000;
  const std::size_t steps = binary ? binary_suffixes.size() : decimal_suffixes.size();
  Nanos mantissa = binary ? nanos_ / one : nanos_;
  std::size_t step = 0;
  for (; mantissa % radix == 0 && step + 1 < steps; ++step) mantissa /= radix;

  if (binary) return std::format("{}{}", mantissa, binary_suffixes.at(step));
  const int exponent = (3 * static_cast<int>(step)) - 9;
  if (notation_ == Notation::exponent && exponent != 0) {
    return std::format("{}e{}", mantissa, exponent);
  }
  return std::format("{}{}", mantissa, decimal_suffixes.at(step));
}

Quantity& Quantity::operator+=(const Quantity& other) {
  if (nanos_ == 0) notation_ = other.notation_;
  nanos_ = std::clamp(nanos_ + other.nanos_, -largest, largest);
  return *this;
}

Quantity Quantity::operator*(std::int64_t factor) const {
  Quantity product = *this;
  product.nanos_ = saturating_product(nanos_, factor);
  return product;
}

}  // namespace rayway::kube
