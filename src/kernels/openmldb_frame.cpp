#include "kernels/openmldb_frame.h"

#include <cctype>
#include <charconv>

namespace feature_ext::kernels {
namespace {

constexpr int64_t endless = OpenmldbFrame::endless;

std::optional<int64_t> parse_count(std::string_view word) {
    int64_t count = 0;
    const auto [end, error] = std::from_chars(word.begin(), word.end(), count);
    return error == std::errc{} && end == word.end() && count >= 0 ? std::optional(count) : std::nullopt;
}

class FrameParser {
public:
    explicit FrameParser(std::span<const std::string_view> words) : words_(words) {}

    ParsedFrame parse() {
        const char *error = read_frame();
        return {frame_, error, at_};
    }

private:
    std::string_view word() const { return at_ < words_.size() ? words_[at_] : std::string_view(); }

    bool take(std::string_view keyword) {
        const auto lower = [](unsigned char letter) { return std::tolower(letter); };
        const bool matches = std::ranges::equal(word(), keyword, {}, lower);
        at_ += matches ? 1 : 0;
        return matches;
    }

    // Each of these returns null, or what is wrong at the current word.
    const char *read_frame() {
        frame_.by_time = take("rows_range");
        if (!frame_.by_time && !take("rows"))
            return "expected ROWS or ROWS_RANGE";
        const bool has_end = take("between");
        if (const char *error = read_bound(frame_.start))
            return error;
        if (has_end && !take("and"))
            return "expected AND";
        const size_t end_word = at_;
        if (const char *error = has_end ? read_bound(frame_.end) : nullptr)
            return error;
        if (frame_.end.amount > frame_.start.amount || frame_.end.amount == endless) {
            at_ = end_word;
            return "the frame ends before it starts";
        }
        while (at_ < words_.size()) {
            if (const char *error = read_option())
                return error;
        }
        return nullptr;
    }

    const char *read_bound(OpenmldbFrame::Bound &bound) {
        if (take("current"))
            return take("row") ? nullptr : "expected ROW";
        if (take("unbounded")) {
            bound.amount = endless;
        } else {
            const std::optional<int64_t> duration = parse_duration(word());
            const std::optional<int64_t> amount = duration ? duration : parse_count(word());
            if (duration && !frame_.by_time)
                return "a duration needs ROWS_RANGE";
            if (!amount)
                return frame_.by_time ? "expected milliseconds, or a duration such as 30s, 5m, 2h or 7d"
                                      : "expected a number of rows";
            frame_.has_duration = frame_.has_duration || duration.has_value();
            ++at_;
            bound = {*amount, take("open")};
        }
        return take("preceding") ? nullptr : "expected PRECEDING, since this kind of frame cannot look ahead";
    }

    const char *read_option() {
        if (take("instance_not_in_window")) {
            frame_.excludes_primary_rows = true;
        } else if (take("exclude")) {
            if (take("current_time"))
                frame_.excludes_current_time = true;
            else if (take("current_row") || (take("current") && take("row")))
                frame_.excludes_current_row = true;
            else
                return "expected CURRENT_TIME or CURRENT_ROW";
        } else if (frame_.max_size == endless && take("maxsize")) {
            if (!frame_.by_time)
                return "MAXSIZE needs ROWS_RANGE";
            frame_.max_size = parse_count(word()).value_or(0);
            if (frame_.max_size == 0)
                return "MAXSIZE needs a positive number";
            ++at_;
        } else {
            return "expected MAXSIZE, EXCLUDE or INSTANCE_NOT_IN_WINDOW";
        }
        return nullptr;
    }

    std::span<const std::string_view> words_;
    size_t at_ = 0;
    OpenmldbFrame frame_;
};

} // namespace

std::optional<int64_t> parse_duration(std::string_view word) {
    constexpr std::string_view units = "smhd";
    constexpr int64_t milliseconds[] = {1'000, 60'000, 3'600'000, 86'400'000};
    if (word.empty())
        return std::nullopt;
    const size_t unit = units.find(static_cast<char>(std::tolower(static_cast<unsigned char>(word.back()))));
    const std::optional<int64_t> count = parse_count(word.substr(0, word.size() - 1));
    int64_t total = 0;
    if (unit == std::string_view::npos || !count ||
        __builtin_mul_overflow(*count, milliseconds[unit], &total))
        return std::nullopt;
    return total;
}

ParsedFrame parse_openmldb_frame(std::span<const std::string_view> words) {
    return FrameParser(words).parse();
}

OpenmldbFrameFinder::OpenmldbFrameFinder(const OpenmldbFrame &clause, int64_t unit_microseconds)
    : clause_(clause), has_current_row_(clause.has_current_row()) {
    // Rows are counted as if each were a millisecond.
    const __int128 unit = clause.by_time ? unit_microseconds : 1000;
    const auto saturated = [](__int128 distance) {
        return static_cast<int64_t>(std::min<__int128>(distance, endless));
    };
    const __int128 farthest = __int128{clause.start.amount} * 1000 - (clause.start.is_open ? 1 : 0);
    const __int128 nearest = __int128{clause.end.amount} * 1000 + (clause.end.is_open ? 1 : 0);
    farthest_ = clause.start.amount == endless ? endless : farthest < 0 ? -1 : saturated(farthest / unit);
    nearest_ = saturated((nearest + unit - 1) / unit);
}

} // namespace feature_ext::kernels
