// The frame that a window function reads when its window has no frame clause.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <nodes/parsenodes.h>
}

namespace feature_ext {

enum class NaturalFrame {
    backward, // ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
    forward,  // ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING
    standard, // SQL's default, which ends at the current row's last peer
    // With these the function ignores frames, written or not. Serving's check for leaks trusts the direction.
    ignored_backward, // it reads no later row than its own
    ignored_forward,  // it may read later rows
};

inline bool ignores_frames(NaturalFrame natural) {
    return natural == NaturalFrame::ignored_backward || natural == NaturalFrame::ignored_forward;
}

// The frame to give a function. It is either the written one, or a ROWS frame with no offset or exclusion.
inline int effective_frame_options(int written_options, NaturalFrame natural) {
    const bool is_written = (written_options & FRAMEOPTION_NONDEFAULT) != 0;
    if (natural == NaturalFrame::standard || (is_written && !ignores_frames(natural)))
        return written_options;
    constexpr int rows_between = FRAMEOPTION_NONDEFAULT | FRAMEOPTION_ROWS | FRAMEOPTION_BETWEEN;
    if (natural == NaturalFrame::forward)
        return rows_between | FRAMEOPTION_START_CURRENT_ROW | FRAMEOPTION_END_UNBOUNDED_FOLLOWING;
    return rows_between | FRAMEOPTION_START_UNBOUNDED_PRECEDING | FRAMEOPTION_END_CURRENT_ROW;
}

} // namespace feature_ext
