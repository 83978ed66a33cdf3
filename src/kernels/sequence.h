// Finds steps that follow each other within groups of events, with limits and exclusions between them.
//
// Any choice of events may make a match, so no single attempt is followed. Instead, each step turns the set
// of events at which it may start into the set at which it can end. That takes time n for each step, and
// n log n for each limit.
#pragma once

#include "kernels/frame.h"
#include "kernels/host.h"

#include <span>

namespace feature_ext::kernels {

// 0 or 1 for each event.
using Marks = Vector<uint8_t>;

struct SequenceStep {
    enum class Kind {
        event,  // takes a marked event
        span,   // takes one of `spans` whose first event is marked
        all_of, // its members, in any order; they may share events
        any_of,
    };

    Kind kind = Kind::any_of;
    const uint8_t *marks = nullptr;
    std::span<const Span> spans = {}; // none is empty, and each lies in one group
    Vector<SequenceStep> members = {};
};

// A step that starts at s is within the limit of one that ends at e if scale[s] <= bounds[e].
struct SequenceLimit {
    bool wants_within;    // if false, the step must start beyond the limit
    const int64_t *scale; // never falls within a group
    const int64_t *bounds;
};

// What lies between two steps. No excluded step may lie wholly between them, and the later must start as the
// limits say. Before the first step and after the last, the limits instead bound the events that must be free
// of excluded steps.
struct SequenceGap {
    SequenceStep excluded = {};
    Vector<SequenceLimit> limits = {};
};

struct Sequence {
    Vector<SequenceStep> steps;
    Vector<SequenceGap> gaps; // before each step, and after the last
};

// What is kept of a group that has a match.
enum class KeptEvents {
    whole,
    before, // up to the latest end of a first step
    after,  // from the earliest start of a last step
};

// Marks the events to keep. The groups are in order, and lie among the first `events` positions, which must
// number less than 2^31.
Marks match_sequence(const Sequence &sequence, KeptEvents keep, std::span<const Span> groups, int64_t events);

} // namespace feature_ext::kernels
