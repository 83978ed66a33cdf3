// collect(x, max, min) over no rows gives an empty array if min is 0. A final function that has seen no row
// cannot know min, so it gives NULL, and the query is planned with that case spelled out.
#pragma once

namespace feature_ext::aggregates {

void install_hooks();

} // namespace feature_ext::aggregates
