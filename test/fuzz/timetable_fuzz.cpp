// Reads each line as a schedule. An error must lie within the text, and anything else must have a next slot
// that is found in time, and is the first.
#include "jobs/timetable.h"

#include <algorithm>
#include <cassert>

namespace {

using namespace feature_ext::jobs;

void check(std::string_view text) {
    const auto [timetable, error] = parse_timetable(text);
    if (error) {
        assert(error->offset <= text.size() && error->expected != nullptr);
        assert(std::ranges::all_of(text.substr(0, error->offset), [](char c) { return c > 0; }));
        return;
    }
    const TimeZone utc{[](int64_t wall, void * /*rules*/) { return wall; }, nullptr};
    const auto after = static_cast<int64_t>(std::hash<std::string_view>()(text)) / 4;
    const std::optional<int64_t> slot = next_slot(timetable, utc, after);
    assert(slot.has_value() == (timetable.firing == Timetable::Firing::repeatedly));
    assert(!slot || (*slot > after && next_slot(timetable, utc, *slot - 1) == slot));
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose the name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (std::string_view input(reinterpret_cast<const char *>(data), size); !input.empty();) {
        const std::string_view line = input.substr(0, input.find('\n'));
        input.remove_prefix(std::min(line.size() + 1, input.size()));
        check(line);
    }
    return 0;
}
