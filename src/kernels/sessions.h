// Cuts one entity's events into sessions.
#pragma once

#include "kernels/elapsed.h"

#include <optional>

namespace feature_ext::kernels {

// Times are in microseconds.
struct SessionEvent {
    std::optional<int64_t> time;
    int64_t timeout = forever; // a longer gap before this event, in either direction, opens a session
    bool starts_session = false;
    bool ends_session = false;
};

struct SessionPlace {
    std::optional<int64_t> gap; // since the previous event that has a time, or zero if there is none
    int64_t number = 0;         // of the session, from 1
    int64_t depth = 0;          // within the session, from 1
};

class Sessionizer {
public:
    void reset() { *this = {}; }

    void add(const SessionEvent &event) {
        bool opens = ended_ || event.starts_session;
        place_.gap.reset();
        if (event.time) {
            const int64_t gap = elapsed(previous_time_.value_or(*event.time), *event.time);
            opens = opens || gap > event.timeout || gap < -event.timeout;
            place_.gap = gap;
            previous_time_ = event.time;
        }
        place_.number += opens ? 1 : 0;
        place_.depth = opens ? 1 : place_.depth + 1;
        ended_ = event.ends_session;
    }

    // The session, depth and gap of the event that was added last.
    const SessionPlace &place() const { return place_; }

private:
    SessionPlace place_;
    std::optional<int64_t> previous_time_;
    bool ended_ = true;
};

} // namespace feature_ext::kernels
